//! The tokens of NIR text.

use logos::Logos;

/// Offsets into the text that is being read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Range(pub u32, pub u32);

pub const STATEMENT_KEYWORDS: [&str; 13] = [
    "block",
    "break",
    "call",
    "continue",
    "decl_function",
    "decl_reg",
    "decl_var",
    "halt",
    "if",
    "impl",
    "loop",
    "return",
    "struct",
];

/// In the order of the grammar's list, so that a token is its own number there.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\f]+", utf8 = false)]
#[rustfmt::skip]
pub enum Token {
    /// This and some others take the spaces that follow them, which saves skipping those.
    #[regex("\n *")] Newline,
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Word,
    /// Also a size such as `32x4`.
    #[regex("[0-9][0-9x]*")] Number,
    #[regex("(%|ssa_)[A-Za-z0-9_]+")] Value,
    /// The start of most lines: a size, a value and `=`.
    #[regex("[0-9][0-9x]* +%[A-Za-z0-9_]+ = ")] Result,
    #[regex("r[0-9]+")] Register,
    #[regex("vec[0-9]+")] Vec,
    /// A swizzle, a write mask or a flag.
    #[regex(r"\.[a-z]+")] Suffix,
    #[regex("(@|intrinsic[ \t]+)[A-Za-z0-9_]+")] Intrinsic,
    #[regex("break|return|halt")] Jump,

    #[token("block")] Block,
    #[token("call")] Call,
    #[token("con")] Con,
    #[token("continue")] Continue,
    #[token("decl_function")] DeclFunction,
    #[token("decl_reg")] DeclReg,
    #[token("decl_var")] DeclVar,
    #[regex("deref_(array|array_wildcard|ptr_as_array)")] DerefArray,
    #[token("deref_cast")] DerefCast,
    #[token("deref_struct")] DerefStruct,
    #[token("deref_var")] DerefVar,
    #[token("div")] Div,
    #[token("else")] Else,
    #[token("if")] If,
    #[token("impl")] Impl,
    #[token("load_const")] LoadConst,
    #[token("loop")] Loop,
    #[token("phi")] Phi,
    #[token("preamble")] Preamble,
    #[token("struct")] Struct,
    #[regex("undef(ined)?")] Undefined,

    #[token("abs(")] Abs,
    #[token("(*")] OpenPointee,
    #[token("(")] Open,
    #[token(")")] Close,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[regex(", ?")] Comma,
    #[token(":")] Colon,
    #[token("=")] Equals,
    #[token("&")] Ampersand,
    #[token("->")] Arrow,
    #[token("!")] Bang,
    #[token("-")] Minus,
    #[token("+")] Plus,
    #[token("*")] Star,

    // These depend on what came before them, and are made by `Lexer`.
    /// A name, or other text without structure.
    Text,
    /// What is between two parentheses.
    Group,
    HeaderLine,
    /// A struct's member, without its `;`.
    Member,
    StructEnd,
    /// What a comment after `if` or `loop` asks for.
    Hint,
    /// What a comment after an ALU instruction says of it.
    FloatControls,

    /// These two never reach the parser, and it refuses the rest.
    #[regex("//|;|#")] LineComment,
    #[token("/*")] BlockComment,
    /// A `(` or `/*` without its end.
    Unclosed,
    Invalid,
}
