use super::{Context, Operator, Set};
use crate::{
    mutate::change::{Change, Form},
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "CBD",
    summary: "Empties a `catch` block",
    sets: &[Set::Default],
    mutate,
    #[cfg(test)]
    cases: &[("try this.view1() { total = 1; } catch { total = 2; }", &["{}"]), ("try this.view1() {} catch {}", &[])],
};

fn mutate<'a>(node: Node<'a>, _: &Context) -> Option<Vec<Change<'a>>> {
    let clause = node.parent().filter(|clause| node.is(Kind::Block) && clause.is(Kind::TryCatchClause))?;
    (clause.place() > 0 && node.children().next().is_some())
        .then(|| vec![Change::replace(node, "{}").form(Form::Deletion)])
}
