//! Where runs start: `deploy` and `setup`.

use alloy_dyn_abi::DynSolType;

use super::{
    ContractName, Deployment, NameId, Origin, Parameter, Piece, Placed, Values,
    builder::{Builder, declaration},
    expand::Moment,
};
use crate::{
    fairness::{
        annotation::{Call, Directive, Word},
        problem::{Parsed, Problem},
        solidity::{bases, constructor, is_deployable, is_word, parameters},
    },
    syntax::{Kind, Node},
};

impl<'a> Builder<'a> {
    pub fn declare_contracts(&mut self, placed: &Placed<'a>) -> Parsed<()> {
        match &placed.directive {
            Directive::Setup(test) => self.declare_setup(self.find_contract(test, placed)?, test),
            Directive::Deploy(deploy) => {
                let Some((contract, name)) = &deploy.other else { return Ok(()) };
                let contract = self.find_contract(contract, placed)?;
                self.check_new_name(name)?;
                let ty = self.spec.imports.name(contract);
                self.add_name(&name.text, ty, Some(contract));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn find_contract(&self, word: &Word, placed: &Placed<'a>) -> Parsed<Node<'a>> {
        let is_contract = |node: &Node| node.is(Kind::ContractDefinition);
        let all: Vec<_> = self.contract.ast().roots().flat_map(Node::children).filter(is_contract).collect();
        let named: Vec<_> = all.iter().copied().filter(|contract| contract.name() == word.text).collect();
        let found = match (declaration(placed.contract, &word.text).filter(is_contract), named.as_slice()) {
            (Some(in_scope), _) | (None, &[in_scope]) => in_scope,
            (None, []) => {
                let problem = Problem::new(word.span, format!("the project has no contract `{}`", word.text));
                return Err(problem.suggest(&word.text, all.iter().map(|contract| contract.name())));
            }
            (None, several) => {
                let paths: Vec<_> = several.iter().map(|contract| contract.file().path.as_str()).collect();
                return Err(Problem::new(
                    word.span,
                    format!("`{}` is defined in {}", word.text, paths.join(" and in ")),
                ));
            }
        };
        is_deployable(found)
            .then_some(found)
            .ok_or_else(|| Problem::new(word.span, format!("`{}` cannot be deployed", word.text)))
    }

    /// Makes the test's state variables names.
    fn declare_setup(&mut self, test: Node<'a>, word: &Word) -> Parsed<()> {
        self.spec.setup = Some(ContractName::of(test));
        let is_own = |base: &Node| !["forge-std/", "ds-test/"].iter().any(|library| base.file().path.contains(library));
        for (host, variable) in bases(test)
            .into_iter()
            .rev()
            .filter(is_own)
            .flat_map(|base| base.list("nodes").map(move |node| (base, node)))
        {
            let ty = variable
                .child("typeName")
                .filter(|_| variable.flag("stateVariable") && !["vm", "hevm"].contains(&variable.name()));
            let Some(value) = ty.and_then(|ty| self.parameter(ty)).filter(|value| is_word(&value.abi)) else {
                continue;
            };
            let instance = ty.and_then(Node::declaration).filter(|_| value.is_contract);
            let is_address = value.abi == DynSolType::Address;
            let (text, origin) =
                (variable.name().to_owned(), Origin { path: host.file().path.clone(), span: variable.span() });
            let pieces = vec![Piece::Text(text.clone(), origin.span)];
            let getter = Some(self.add_term(host, origin, text, pieces, Some(&value.ty)));
            let this = self.spec.this();
            if instance.is_some_and(|instance| bases(instance).contains(&self.contract))
                && self.spec.names[this].getter.is_none()
            {
                self.spec.names[this].getter = getter;
            }
            let name = match self.find_name(variable.name()) {
                Some(actor) if actor < this && is_address => actor,
                Some(_) => continue,
                None => self.add_name(variable.name(), value.ty, instance),
            };
            self.spec.names[name].getter = getter;
        }
        if self.spec.names[self.spec.this()].getter.is_none() {
            let message = format!("{} has no state variable of type {}", word.text, self.contract.name());
            return Err(
                Problem::new(word.span, message).help("the first such variable is the contract that is checked")
            );
        }
        Ok(())
    }

    pub fn add_deployment(&mut self, placed: &Placed<'a>) -> Parsed<()> {
        let Directive::Deploy(deploy) = &placed.directive else { return Ok(()) };
        if self.spec.setup.is_some() {
            return Err(
                Problem::new(placed.tag, "`deploy` cannot go with `setup`").help("deploy it in the test's `setUp`")
            );
        }
        let name = deploy.other.as_ref().map_or(Some(self.spec.this()), |(_, name)| self.find_name(&name.text));
        let Some(name) = name.filter(|&name| self.instances[name].is_some()) else { return Ok(()) };
        let mut deployment = self.default_deployment(name);
        let Call { by, .. } = &deploy.call;
        if let [_, second, ..] = by.as_slice() {
            return Err(Problem::new(second.span, "one actor deploys a contract"));
        }
        deployment.by = self.all_actors(by)?.first().copied().unwrap_or(0);
        deployment.origin = Origin { path: placed.contract.file().path.clone(), span: placed.tag };
        let (is_payable, scope) =
            (deployment.values.last().is_some_and(|ether| ether.is_default), self.scope(placed, Moment::Deployment));
        let what = format!("the constructor of {}", deployment.contract.name);
        deployment.values = self.call_values(&deploy.call, &deployment.parameters, is_payable, &what, &scope)?;
        self.spec.deployments.push(deployment);
        Ok(())
    }

    /// The contract under check comes last, since it may be given the others.
    pub fn close_deployments(&mut self) {
        let this = self.spec.this();
        if self.spec.setup.is_none() && !self.spec.deployments.iter().any(|deployment| deployment.name == this) {
            let deployment = self.default_deployment(this);
            self.spec.deployments.push(deployment);
        }
        self.spec.deployments.sort_by_key(|deployment| deployment.name == this);
    }

    fn default_deployment(&mut self, name: NameId) -> Deployment {
        let contract = self.instances[name].unwrap_or(self.contract);
        let parameters: Vec<Parameter> = self.parameters(constructor(contract).map(parameters).unwrap_or_default());
        let is_payable =
            constructor(contract).is_some_and(|constructor| constructor.string("stateMutability") == "payable");
        let (values, ty) = (Values::defaults(parameters.len(), is_payable), self.spec.names[name].ty.clone());
        Deployment {
            name,
            contract: ContractName::of(contract),
            ty,
            parameters,
            values,
            by: 0,
            origin: self.spec.origin.clone(),
        }
    }
}
