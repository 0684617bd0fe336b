use super::{Context, Operator, Set};
use crate::{
    mutate::{
        change::Change,
        semantics::{
            effects::is_inert,
            shapes::{enclosing_callable, is_loop_header, variables, written_place},
            typing::{is_zero, zero_of},
        },
    },
    syntax::{Kind, Node},
};

pub const OPERATOR: Operator = Operator {
    code: "SDL",
    summary: "Deletes a statement",
    sets: &[Set::Default, Set::Musc],
    mutate,
    #[cfg(test)]
    cases: &[
        ("total += a;", &[""]),
        ("if (p) total = a; else delete total;", &["{}", "{}"]),
        ("for (uint256 k; k < a; k++) { break; }", &[""]),
        ("if (p) return a; return 0;", &["{}", " (equivalent)"]),
        ("uint256 c; c = 0; c = c; c = 0;", &[" (equivalent)", " (equivalent)", ""]),
    ],
};

fn mutate<'a>(node: Node<'a>, context: &Context) -> Option<Vec<Change<'a>>> {
    let deletable = matches!(node.kind(), Kind::ExpressionStatement | Kind::Return | Kind::Break | Kind::Continue);
    let expression = node.child("expression");
    // Before 0.8.21 an immutable must be assigned.
    let assigns_immutable = expression
        .and_then(written_place)
        .and_then(Node::declaration)
        .is_some_and(|variable| variable.string("mutability") == "immutable");
    if !deletable || is_loop_header(node) || assigns_immutable && !context.solc_is_at_least(8, 21) {
        return None;
    }
    let change = Change::delete(node);
    Some(vec![match expression {
        // RVR and ASD make these faults.
        Some(value) if node.is(Kind::Return) => change
            .subsumed_if(ends_function(node) && (zero_of(value.ty()).is_some() || value.is(Kind::TupleExpression)))
            .equivalent_if(
                ends_function(node) && is_zero(value) && has_unnamed_results(node),
                "the function returns this value anyway",
            ),
        Some(call) if call.call_kind() == Some("assert") => change.subsumed_if(true),
        Some(expression) => change
            .equivalent_if(is_inert(expression), "the statement does nothing")
            .equivalent_if(writes_what_is_there(node, expression), "the variable has this value already"),
        None => change.equivalent_if(node.is(Kind::Return) && ends_function(node), "the function ends here anyway"),
    }])
}

/// Whether nothing in the function runs after a statement.
fn ends_function(statement: Node) -> bool {
    statement.ancestors().take_while(|node| node.kind().is_statement()).all(|node| match node.parent() {
        Some(parent) if matches!(parent.kind(), Kind::Block | Kind::UncheckedBlock) => {
            parent.children().last() == Some(node)
        }
        Some(parent) => matches!(parent.kind(), Kind::IfStatement | Kind::FunctionDefinition),
        None => false,
    })
}

fn has_unnamed_results(node: Node) -> bool {
    enclosing_callable(node)
        .is_some_and(|function| variables(function, "returnParameters").all(|result| result.name().is_empty()))
}

/// `x = x`, or a zero given to a variable that was declared without a value and not yet named since.
fn writes_what_is_there(statement: Node, assignment: Node) -> bool {
    let check = || {
        let (place, value) = (assignment.child("leftHandSide")?, assignment.child("rightHandSide")?);
        let variable =
            place.declaration().filter(|_| assignment.string("operator") == "=" && place.is(Kind::Identifier))?;
        if value.is(Kind::Identifier) && value.declaration() == Some(variable) {
            return Some(true);
        }
        let function = enclosing_callable(statement).filter(|function| function.child("modifiers").is_none())?;
        let holder = variable.parent()?;
        let starts_at_zero = holder.field() == "returnParameters"
            || holder.is(Kind::VariableDeclarationStatement) && holder.child("initialValue").is_none();
        let runs_once = !statement
            .ancestors()
            .any(|node| matches!(node.kind(), Kind::ForStatement | Kind::WhileStatement | Kind::DoWhileStatement));
        let is_first_use =
            function.descendants().find(|node| *node != variable && node.name() == variable.name()) == Some(place);
        Some(starts_at_zero && runs_once && is_first_use && is_zero(value))
    };
    check() == Some(true)
}
