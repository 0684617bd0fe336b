//! The kinds of node in solc's tree.

use serde::Deserialize;

/// A node's `nodeType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Kind {
    SourceUnit,
    PragmaDirective,
    ImportDirective,
    UsingForDirective,
    ContractDefinition,
    InheritanceSpecifier,
    StructDefinition,
    EnumDefinition,
    EnumValue,
    UserDefinedValueTypeDefinition,
    EventDefinition,
    ErrorDefinition,
    FunctionDefinition,
    ModifierDefinition,
    ModifierInvocation,
    OverrideSpecifier,
    ParameterList,
    VariableDeclaration,
    StructuredDocumentation,
    IdentifierPath,

    ElementaryTypeName,
    UserDefinedTypeName,
    FunctionTypeName,
    ArrayTypeName,
    Mapping,

    Block,
    UncheckedBlock,
    PlaceholderStatement,
    IfStatement,
    TryStatement,
    TryCatchClause,
    WhileStatement,
    DoWhileStatement,
    ForStatement,
    Continue,
    Break,
    Return,
    RevertStatement,
    EmitStatement,
    VariableDeclarationStatement,
    ExpressionStatement,
    InlineAssembly,

    Conditional,
    Assignment,
    TupleExpression,
    UnaryOperation,
    BinaryOperation,
    FunctionCall,
    FunctionCallOptions,
    NewExpression,
    MemberAccess,
    IndexAccess,
    IndexRangeAccess,
    Identifier,
    ElementaryTypeNameExpression,
    Literal,

    YulBlock,
    YulAssignment,
    YulVariableDeclaration,
    YulExpressionStatement,
    YulIf,
    YulSwitch,
    YulCase,
    YulForLoop,
    YulBreak,
    YulContinue,
    YulLeave,
    YulFunctionDefinition,
    YulFunctionCall,
    YulIdentifier,
    YulLiteral,
    YulTypedName,

    /// From a solc newer than this list.
    #[serde(other)]
    Unknown,
}

impl Kind {
    /// A Solidity expression; Yul's are not included.
    pub fn is_expression(self) -> bool {
        (Self::Conditional as u8..=Self::Literal as u8).contains(&(self as u8))
    }

    /// A Solidity statement or block; Yul's are not included.
    pub fn is_statement(self) -> bool {
        self != Self::TryCatchClause && (Self::Block as u8..=Self::InlineAssembly as u8).contains(&(self as u8))
    }

    pub fn is_yul(self) -> bool {
        (Self::YulBlock as u8..=Self::YulTypedName as u8).contains(&(self as u8))
    }
}
