use super::{Context, Operator, Set, checks};
use crate::{mutate::change::Change, syntax::Node};

pub const OPERATOR: Operator = Operator {
    code: "RSC",
    summary: "Negates the condition of a `require`",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[(r#"require(a > b, "low");"#, &["!(a > b)"]), ("require(!p);", &["p"]), ("require(p);", &["!p"])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    checks::negate(node, "require")
}
