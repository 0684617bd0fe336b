//! Writes the terms into a copy of the sources, as view functions of the contracts whose scope they are in.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use alloy_primitives::{Address, U256, address};
use anyhow::{Context, Result};

use super::{
    solidity::find_contract,
    spec::{ContractName, InputId, InputKind, Piece, Spec, TermId},
};
use crate::{
    project::{Analysis, Sources, solc::FIRST_MEMORY_SAFE},
    syntax::{Span, comments},
};

/// Terms call this address for their inputs.
pub const ORACLE: Address = address!("0x00000000000000000000000000000000005c4f41");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// `old(E)` and its like stay in place, so that solc gives them a type.
    Typing,
    Running,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Term(TermId),
    Input(InputId),
}

pub struct Instrumented {
    pub sources: Sources,
    files: BTreeMap<String, File>,
}

/// A generated file, and where its parts come from. Specs are named by their numbers.
#[derive(Default)]
struct File {
    text: String,
    /// The parentheses around each term and input.
    marks: Vec<(usize, Mark, Span)>,
    /// Generated text, with its term and its place in the file of the term's origin.
    pieces: Vec<(Span, usize, TermId, Span)>,
}

impl Instrumented {
    /// `analysis` is of `sources`. No line moves.
    pub fn new(sources: &Sources, analysis: &Analysis, specs: &[&Spec], purpose: Purpose) -> Result<Self> {
        enum Change<'a> {
            Add(&'a Spec, &'a ContractName),
            Expose,
        }
        let mut changes: BTreeMap<&str, Vec<(Span, Change)>> = BTreeMap::new();
        let find = |name: &ContractName| {
            find_contract(&analysis.ast, &name.path, &name.name)
                .with_context(|| format!("{} has no {}", name.path, name.name))
        };
        for spec in specs {
            for host in BTreeSet::from_iter(spec.terms.iter().map(|term| &term.host)) {
                changes
                    .entry(&host.path)
                    .or_default()
                    .push((Span::at(find(host)?.span().end - 1), Change::Add(spec, host)));
            }
        }
        let private = regex::Regex::new(r"\bprivate\b")?;
        for (holder, name) in BTreeSet::from_iter(specs.iter().flat_map(|spec| &spec.exposed)) {
            let variable =
                find(holder)?.children().find(|member| member.name() == name).context("a variable is missing")?;
            let in_comment = |at: usize| comments(variable.text()).any(|comment| comment.span.range().contains(&at));
            let keyword = private.find_iter(variable.text()).find(|found| !in_comment(found.start()));
            let start = variable.span().start;
            changes
                .entry(&holder.path)
                .or_default()
                .extend(keyword.map(|found| (Span::new(start + found.start(), start + found.end()), Change::Expose)));
        }
        let mut instrumented = Self { sources: sources.clone(), files: BTreeMap::new() };
        for (path, mut changes) in changes {
            let original = sources.text(path).with_context(|| format!("{path} is not among the sources"))?;
            let (mut file, mut copied) = (File::default(), 0);
            changes.sort_by_key(|(span, _)| *span);
            for (span, change) in changes {
                file.text += &original[copied..span.start];
                copied = span.end;
                match change {
                    Change::Expose => file.text += "internal",
                    Change::Add(spec, host) => {
                        let is_annotated = analysis.solc >= FIRST_MEMORY_SAFE;
                        Writer { file: &mut file, spec, path, purpose, is_annotated }.functions(host);
                    }
                }
            }
            file.text += &original[copied..];
            let imports: BTreeSet<_> = specs.iter().flat_map(|spec| spec.imports.used_in(&file.text)).collect();
            let import = |(alias, name, home): (&str, &str, &str)| {
                format!("\nimport {{{name} as {alias}}} from {};", string_literal(home.as_bytes()))
            };
            let imports: String = imports.into_iter().map(import).collect();
            file.text += &imports;
            instrumented.sources.set_text(path, file.text.as_str());
            instrumented.files.insert(path.to_owned(), file);
        }
        Ok(instrumented)
    }

    /// What stands at each marked place, by file and span.
    pub fn marks(&self, spec: &Spec) -> HashMap<(String, Span), Mark> {
        let marks = self.files.iter().flat_map(|(path, file)| file.marks.iter().map(move |mark| (path, mark)));
        marks
            .filter(|(_, mark)| mark.0 == spec.number)
            .map(|(path, &(_, mark, span))| ((path.clone(), span), mark))
            .collect()
    }

    /// For generated text: its spec's number, its term, and its place in the file of the term's origin.
    pub fn source_of(&self, path: &str, generated: Span) -> Option<(usize, TermId, Span)> {
        let overlaps = |span: Span| span.start < generated.end.max(generated.start + 1) && generated.start < span.end;
        let pieces = self.files.get(path)?.pieces.iter().filter(|piece| overlaps(piece.0));
        pieces.map(|&(_, spec, term, span)| (spec, term, span)).reduce(|(spec, term, first), (_, _, next)| {
            (spec, term, Span::new(first.start.min(next.start), first.end.max(next.end)))
        })
    }
}

/// A Solidity string of any bytes.
pub fn string_literal(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.escape_ascii())
}

struct Writer<'a> {
    file: &'a mut File,
    spec: &'a Spec,
    path: &'a str,
    purpose: Purpose,
    /// Whether solc knows `("memory-safe")`, without which via-IR code may not compile.
    is_annotated: bool,
}

impl Writer<'_> {
    fn functions(&mut self, host: &ContractName) {
        let spec = self.spec;
        let is_inner = |id: TermId| spec.inputs.iter().any(|input| input.kind.inner_term() == Some(id));
        let mut inputs = BTreeMap::new();
        for (id, term) in spec.terms.iter().enumerate().filter(|(_, term)| term.host == *host) {
            inputs.extend(spec.inputs_of(id).into_iter().map(|input| (input, id)));
            if self.purpose == Purpose::Running || !is_inner(id) {
                let (name, ty) = (spec.term_function(id), term.ty.as_deref().unwrap_or_default());
                self.put(&format!(" function {name}() external view returns ({ty}) {{ return "), id, term.origin.span);
                self.term(id);
                self.put("; }", id, term.origin.span);
            }
        }
        for (input, user) in inputs {
            if self.purpose == Purpose::Running || spec.inputs[input].kind.moved_term().is_none() {
                self.put(&self.accessor(input), user, spec.terms[user].origin.span);
            }
        }
    }

    fn accessor(&self, input: InputId) -> String {
        let (name, ty) = (self.spec.input_function(input), self.spec.input_type(input));
        let oracle = U256::from_be_slice(ORACLE.as_slice());
        let body = match ty.strip_suffix(" memory") {
            Some(ty) => format!(
                "(bool scx_ok, bytes memory scx_data) = address({oracle}).staticcall(abi.encode({input}, scx_of)); \
                 require(scx_ok); scx_value = abi.decode(scx_data, ({ty}));"
            ),
            None => format!(
                "assembly {}{{ mstore(0, {input}) mstore(32, scx_of) \
                 if iszero(staticcall(gas(), {oracle}, 0, 64, 0, 32)) {{ revert(0, 0) }} scx_value := mload(0) }}",
                if self.is_annotated { "(\"memory-safe\") " } else { "" }
            ),
        };
        format!(" function {name}(address scx_of) private view returns ({ty} scx_value) {{ {body} }}")
    }

    fn put(&mut self, text: &str, term: TermId, source: Span) {
        let start = self.file.text.len();
        self.file.text += &self.spec.imports.spelled_in(self.path, text);
        self.file.pieces.push((Span::new(start, self.file.text.len()), self.spec.number, term, source));
    }

    fn marked(&mut self, mark: Mark, term: TermId, source: Span, write: impl FnOnce(&mut Self)) {
        let start = self.file.text.len();
        self.put("(", term, source);
        write(self);
        self.put(")", term, source);
        self.file.marks.push((self.spec.number, mark, Span::new(start, self.file.text.len())));
    }

    fn term(&mut self, id: TermId) {
        let term = &self.spec.terms[id];
        self.marked(Mark::Term(id), id, term.origin.span, |writer| writer.pieces(&term.pieces, id));
    }

    fn pieces(&mut self, pieces: &[Piece], term: TermId) {
        for piece in pieces {
            match piece {
                Piece::Text(text, source) => self.put(text, term, *source),
                Piece::Input(input, argument, source) => {
                    self.marked(Mark::Input(*input), term, *source, |writer| {
                        writer.input(*input, argument, term, *source)
                    });
                }
            }
        }
    }

    fn input(&mut self, input: InputId, argument: &[Piece], term: TermId, source: Span) {
        let kind = self.spec.inputs[input].kind;
        match (kind, kind.moved_term(), self.purpose) {
            (_, Some(inner), Purpose::Typing) => return self.term(inner),
            (InputKind::Name(actor), _, Purpose::Running) if actor < self.spec.actors && self.spec.setup.is_none() => {
                let address = U256::from_be_slice(self.spec.placeholder(actor).as_slice());
                return self.put(&format!("payable(address(uint160({address})))"), term, source);
            }
            _ => {}
        }
        self.put(&format!("{}(", self.spec.input_function(input)), term, source);
        if argument.is_empty() {
            self.put("address(0)", term, source);
        }
        self.pieces(argument, term);
        self.put(")", term, source);
        if let (InputKind::Possible(goal), Purpose::Typing) = (kind, self.purpose) {
            self.put(" && ", term, source);
            self.term(goal.term);
        }
    }
}
