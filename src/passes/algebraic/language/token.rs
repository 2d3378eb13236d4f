//! The words of a rule file.

#[derive(logos::Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
pub enum Token<'t> {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Name(&'t str),
    #[regex("[0-9]+", |lexer| lexer.slice().parse().ok())]
    #[regex("0x[0-9a-fA-F]+", |lexer| u64::from_str_radix(&lexer.slice()[2..], 16).ok())]
    Integer(u64),
    #[regex(r"[0-9]+\.[0-9]+(e[-+]?[0-9]+)?", |lexer| lexer.slice().parse().ok())]
    #[token("infinity", |_| f64::INFINITY)]
    Float(f64),
    #[token("true")]
    True,
    #[token("false")]
    False,
    #[token("if")]
    If,
    #[token("ignoring")]
    Ignoring,
    #[token("for")]
    For,
    #[token("in")]
    In,
    #[token("and")]
    And,
    #[token("or")]
    Or,
    #[token("not")]
    Not,
    #[token("=>")]
    Arrow,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("{")]
    OpenBlock,
    #[token("}")]
    CloseBlock,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("#")]
    Hash,
    #[token("@")]
    At,
    #[token("==")]
    Equal,
    #[token("!=")]
    Unequal,
    #[token("<")]
    Less,
    #[token("<=")]
    AtMost,
    #[token(">")]
    Greater,
    #[token(">=")]
    AtLeast,
    #[token("|")]
    Bar,
    #[token("^")]
    Caret,
    #[token("&")]
    Ampersand,
    #[token("<<")]
    ShiftLeft,
    #[token(">>")]
    ShiftRight,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("~")]
    Tilde,
}
