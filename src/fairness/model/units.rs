//! Fits wei into 32 bits. Numbers that meet in sums, comparisons and assignments share a unit, which is the greatest
//! common divisor of their constants. Whatever could then be inexact or too large gets a limit.

use super::{Expr, Group, LIMIT, Model, Op, Place, Refusal, Stmt};

/// A smaller constant in a product or a quotient is a factor, not an amount.
const LARGEST_FACTOR: i128 = 1_000_000;
/// With a larger unit, an actor could spend more than it has.
const LARGEST_UNIT: i128 = 1 << 64;

/// The variables are the first classes.
type Class = usize;

struct Inference<'m> {
    parents: Vec<Class>,
    /// Counts, addresses and places in arrays.
    plain: Class,
    /// Each with whether it is a bound, and where it stands.
    numbers: Vec<(&'m mut i128, Class, bool, String)>,
    divisors: Vec<(Class, i128)>,
    /// Both operands and the result.
    products: Vec<[Class; 3]>,
    place: String,
}

pub fn scale(model: &mut Model, place: &str) -> Result<(), Refusal> {
    let count = model.variables.len();
    let parameters: Vec<_> = model.routines.iter().map(|routine| routine.parameters.clone()).collect();
    let (numbers, divisors, products) = Default::default();
    let mut inference = Inference {
        parents: (0..=count).collect(),
        plain: count,
        numbers,
        divisors,
        products,
        place: place.to_owned(),
    };
    let bodies = model
        .routines
        .iter_mut()
        .map(|routine| &mut routine.body)
        .chain(model.procedures.iter_mut().map(|(_, body)| body));
    bodies.chain([&mut model.start]).for_each(|body| inference.block(body, &parameters));
    for (guard, body) in model.parties.iter_mut().flat_map(|party| &mut party.options) {
        inference.expr(guard);
        inference.block(body, &parameters);
    }
    for [left, right, product] in std::mem::take(&mut inference.products) {
        let (count, amount) =
            if inference.divisor_of(left) < inference.divisor_of(right) { (left, right) } else { (right, left) };
        inference.join(count, inference.plain);
        inference.join(amount, product);
    }
    let units = inference.units();
    for (number, class, is_bound, place) in inference.numbers {
        let scaled = *number / units[class];
        if scaled.abs() > LIMIT && !is_bound {
            return Err(Refusal { place, what: format!("the number {number}, which does not fit SPIN's 32 bits") });
        }
        *number = scaled.clamp(-i128::from(i32::MAX), i32::MAX.into());
    }
    for (variable, unit) in
        model.variables.iter_mut().zip(&units).filter(|(variable, unit)| **unit > 1 && !variable.is_bool)
    {
        variable.note = format!("{}, in units of {unit}", variable.note).trim_start_matches(", ").to_owned();
    }
    let is_checked: Vec<_> =
        model.variables.iter().map(|variable| matches!(variable.group, Group::State | Group::Scratch)).collect();
    let mut checker =
        Checker { units: &units, is_checked: &is_checked, limits: &mut model.limits, place: place.to_owned() };
    let options = model.parties.iter_mut().flat_map(|party| &mut party.options).map(|(_, body)| body);
    model
        .routines
        .iter_mut()
        .map(|routine| &mut routine.body)
        .chain(options)
        .chain([&mut model.start])
        .for_each(|body| checker.block(body));
    Ok(())
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

fn factor(expr: &Expr) -> Option<i128> {
    if let Expr::Number(number) = *expr { Some(number).filter(|number| number.abs() <= LARGEST_FACTOR) } else { None }
}

impl<'m> Inference<'m> {
    fn root(&self, mut class: Class) -> Class {
        while self.parents[class] != class {
            class = self.parents[class];
        }
        class
    }

    fn join(&mut self, a: Class, b: Class) -> Class {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b);
        a
    }

    fn fresh(&mut self) -> Class {
        self.parents.push(self.parents.len());
        self.parents.len() - 1
    }

    /// Of a class's constants; 0 if it has none.
    fn divisor_of(&self, class: Class) -> i128 {
        let root = self.root(class);
        let numbers = self.numbers.iter().filter(|(_, class, is_bound, _)| !is_bound && self.root(*class) == root);
        numbers.fold(i128::from(root == self.root(self.plain)), |divisor, (number, ..)| gcd(divisor, **number))
    }

    fn units(&self) -> Vec<i128> {
        let mut units = vec![0; self.parents.len()];
        units[self.root(self.plain)] = 1;
        for (number, class, ..) in self.numbers.iter().filter(|(_, _, is_bound, _)| !is_bound) {
            units[self.root(*class)] = gcd(units[self.root(*class)], **number);
        }
        // A finer unit lets half or a hundredth of an amount be exact.
        let divisors = std::collections::BTreeSet::from_iter(
            self.divisors.iter().map(|&(class, divisor)| (self.root(class), divisor.abs().max(1))),
        );
        divisors.into_iter().for_each(|(root, divisor)| units[root] /= gcd(units[root], divisor));
        let unit = |class: Class| {
            Some(units[self.root(class)].max(1))
                .filter(|&unit| unit <= LARGEST_UNIT)
                .unwrap_or_else(|| gcd(units[self.root(class)], 10_i128.pow(18)))
        };
        (0..self.parents.len()).map(unit).collect()
    }

    fn block(&mut self, block: &'m mut [Stmt], parameters: &[Vec<Class>]) {
        for stmt in block {
            match stmt {
                Stmt::Note(place, _) => self.place.clone_from(place),
                Stmt::Set(place, value) => {
                    let (place, value) = (self.target(place), self.expr(value));
                    self.join(place, value);
                }
                Stmt::SetTogether(pairs) => pairs.iter_mut().for_each(|(_, value)| _ = self.expr(value)),
                Stmt::Copy(to, from) => _ = self.join(*to, *from),
                Stmt::If(condition, then, otherwise) => {
                    self.expr(condition);
                    self.block(then, parameters);
                    self.block(otherwise, parameters);
                }
                Stmt::Loop(body) | Stmt::Block(_, body) => self.block(body, parameters),
                Stmt::Either(branches) => branches.iter_mut().for_each(|(condition, body)| {
                    self.expr(condition);
                    self.block(body, parameters);
                }),
                Stmt::Call(routine, arguments) => {
                    arguments.iter_mut().zip(&parameters[*routine]).for_each(|(argument, &parameter)| {
                        let argument = self.expr(argument);
                        self.join(argument, parameter);
                    })
                }
                Stmt::Log(_, values) => values.iter_mut().for_each(|value| self.count(value)),
                Stmt::Elapse(time) => self.count(time),
                Stmt::Limit(_, condition) => _ = self.expr(condition),
                Stmt::Clear(_) | Stmt::Leave(_) | Stmt::Run(_) => {}
            }
        }
    }

    fn count(&mut self, expr: &'m mut Expr) {
        let class = self.expr(expr);
        self.join(class, self.plain);
    }

    fn target(&mut self, place: &'m mut Place) -> Class {
        place.index.iter_mut().for_each(|index| self.count(index));
        place.var
    }

    fn expr(&mut self, expr: &'m mut Expr) -> Class {
        let is_bound = matches!(expr, Expr::Bound(_));
        match expr {
            Expr::Number(number) | Expr::Bound(number) => {
                let class = self.fresh();
                self.numbers.push((number, class, is_bound, self.place.clone()));
                class
            }
            Expr::Read(place) => self.target(place),
            Expr::Bool(_) | Expr::Named(_) => self.plain,
            Expr::Not(inner) | Expr::Fits(inner) => (self.expr(inner), self.plain).1,
            Expr::Index(left, _, right) | Expr::ProductFits(left, right) => {
                self.count(left);
                self.count(right);
                self.plain
            }
            Expr::Binary(op, left, right) => match (*op, factor(left), factor(right)) {
                (Op::Mul, _, Some(_)) => self.expr(left),
                (Op::Mul, Some(_), _) => self.expr(right),
                (Op::Mul, ..) => {
                    let product = [self.expr(left), self.expr(right), self.fresh()];
                    self.products.push(product);
                    product[2]
                }
                (Op::Div, _, Some(divisor)) => {
                    let class = self.expr(left);
                    self.divisors.push((class, divisor));
                    class
                }
                (op, ..) => {
                    let (left, right) = (self.expr(left), self.expr(right));
                    let class = self.join(left, right);
                    if matches!(op, Op::Add | Op::Sub | Op::Mod) { class } else { self.plain }
                }
            },
        }
    }
}

struct Checker<'a> {
    units: &'a [i128],
    is_checked: &'a [bool],
    limits: &'a mut Vec<Refusal>,
    place: String,
}

impl Checker<'_> {
    fn limit(&mut self, what: &str, condition: Expr) -> Stmt {
        self.limits.push(Refusal { place: self.place.clone(), what: what.to_owned() });
        Stmt::Limit(self.limits.len() - 1, condition)
    }

    fn block(&mut self, block: &mut Vec<Stmt>) {
        const TOO_LARGE: &str = "a number that does not fit SPIN's 32 bits";
        for mut stmt in std::mem::take(block) {
            match &mut stmt {
                Stmt::Note(place, _) => self.place.clone_from(place),
                Stmt::Set(place, value @ Expr::Binary(..)) if self.is_checked[place.var] => {
                    block.extend(match value.clone() {
                        Expr::Binary(Op::Add | Op::Sub, ..) => {
                            Some(self.limit(TOO_LARGE, Expr::Fits(value.clone().into())))
                        }
                        Expr::Binary(Op::Mul, left, right) => {
                            Some(self.limit(TOO_LARGE, Expr::ProductFits(left, right)))
                        }
                        Expr::Binary(Op::Div, left, right) if self.units[place.var] > 1 => {
                            let is_whole = Expr::Binary(Op::Mod, left, right).equals(Expr::Number(0));
                            Some(self.limit(
                                &format!("a quotient that is no multiple of {}", self.units[place.var]),
                                is_whole,
                            ))
                        }
                        _ => None,
                    })
                }
                Stmt::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|body| self.block(body)),
                Stmt::Loop(body) | Stmt::Block(_, body) => self.block(body),
                Stmt::Either(branches) => branches.iter_mut().for_each(|(_, body)| self.block(body)),
                _ => {}
            }
            block.push(stmt);
        }
    }
}
