//! The shell language of RUN lines: words, quotes, pipes, redirections and sequences.
//! There are no variables, subshells or comments.

use std::iter::Peekable;
use std::str::Chars;

/// What the shell or a substitution would take for syntax.
const SPECIAL: &str = " \t'\"\\|&;<>*?[%";
/// The private-use characters from here on stand for shielded ASCII.
const SHIELD: u32 = 0xf700;

/// Makes every character of `path` plain text, whatever quotes it ends up in.
pub fn shield(path: &str) -> String {
    let hide = |c: char| char::from_u32(SHIELD + c as u32).filter(|_| SPECIAL.contains(c));
    path.chars().map(|c| hide(c).unwrap_or(c)).collect()
}

pub fn reveal(c: char) -> char {
    let hidden = (c as u32).checked_sub(SHIELD).and_then(char::from_u32);
    hidden.filter(|&hidden| SPECIAL.contains(hidden)).unwrap_or(c)
}

/// A line as it would be typed into a shell.
pub fn display(line: &str) -> String {
    line.chars()
        .flat_map(|c| [(reveal(c) != c).then_some('\\'), Some(reveal(c))])
        .flatten()
        .collect()
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    /// The text with its paths still shielded, if it has a `*` or `?` outside quotes.
    pub glob: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Redirect {
    /// With any file descriptor, as in `2>&`.
    pub operator: String,
    pub target: Word,
}

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

/// What comes before a pipeline. All have the same precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    Then,
    And,
    Or,
    Background,
}

pub type List = Vec<(Connector, Vec<Command>)>;

enum Token {
    Word(Word),
    Redirect(String),
    Pipe,
    Connector(Connector),
}

pub fn parse(line: &str) -> Result<List, String> {
    const NO_COMMAND: &str = "an operator needs a command on each side";
    let mut lexer = Lexer(line.chars().peekable());
    let mut list = List::new();
    let (mut connector, mut pipeline, mut command) =
        (Connector::Then, Vec::new(), Command::default());
    while let Some(token) = lexer.token()? {
        match token {
            Token::Word(word) if !word.text.is_empty() || !command.words.is_empty() => {
                command.words.push(word)
            }
            Token::Word(_) => return Err("the name of a command is empty".to_owned()),
            _ if command.words.is_empty() => return Err(NO_COMMAND.to_owned()),
            Token::Redirect(operator) => match lexer.token()? {
                Some(Token::Word(target)) if !target.text.is_empty() => {
                    command.redirects.push(Redirect { operator, target });
                }
                _ => return Err(format!("`{operator}` needs a file name")),
            },
            Token::Pipe => pipeline.push(std::mem::take(&mut command)),
            Token::Connector(next) => {
                pipeline.push(std::mem::take(&mut command));
                list.push((std::mem::replace(&mut connector, next), std::mem::take(&mut pipeline)));
            }
        }
    }
    if command.words.is_empty() {
        return if line.is_empty() { Ok(list) } else { Err(NO_COMMAND.to_owned()) };
    }
    pipeline.push(command);
    list.push((connector, pipeline));
    Ok(list)
}

struct Lexer<'a>(Peekable<Chars<'a>>);

impl Lexer<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.0.next_if_eq(&wanted).is_some()
    }

    fn token(&mut self) -> Result<Option<Token>, String> {
        while self.0.next_if(|c| c.is_whitespace()).is_some() {}
        let Some(first) = self.0.next() else { return Ok(None) };
        Ok(Some(match first {
            ';' => Token::Connector(Connector::Then),
            '|' if self.eat('|') => Token::Connector(Connector::Or),
            '|' => Token::Pipe,
            '&' if self.eat('&') => Token::Connector(Connector::And),
            '&' if self.eat('>') => Token::Redirect("&>".to_owned()),
            '&' => Token::Connector(Connector::Background),
            '<' | '>' => self.redirect(String::new(), first),
            _ => self.word(first)?,
        }))
    }

    fn redirect(&mut self, mut operator: String, arrow: char) -> Token {
        operator.push(arrow);
        operator.extend(self.0.next_if(|c| matches!(c, '&' | '>')));
        Token::Redirect(operator)
    }

    fn word(&mut self, first: char) -> Result<Token, String> {
        let mut text = String::new();
        let mut is_glob = matches!(first, '*' | '?');
        // In lit, a backslash that starts a word is an ordinary character.
        match first {
            '\'' | '"' => self.quoted(first, &mut text)?,
            _ => text.push(first),
        }
        while let Some(next) = self.0.next_if(|&c| !c.is_whitespace() && !"|&;<>".contains(c)) {
            is_glob |= matches!(next, '*' | '?');
            match next {
                '\'' | '"' => self.quoted(next, &mut text)?,
                '\\' => text.push(self.0.next().ok_or("the line ends in a backslash")?),
                _ => text.push(next),
            }
        }
        let is_descriptor = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if let Some(arrow) = self.0.next_if(|c| is_descriptor && matches!(c, '<' | '>')) {
            return Ok(self.redirect(text, arrow));
        }
        Ok(Token::Word(Word {
            text: text.chars().map(reveal).collect(),
            glob: is_glob.then_some(text),
        }))
    }

    fn quoted(&mut self, quote: char, text: &mut String) -> Result<(), String> {
        loop {
            match self.0.next().ok_or_else(|| format!("a {quote} is not closed"))? {
                '\\' if quote == '"' => {
                    text.push(self.0.next_if(|&c| "\"\\$".contains(c)).unwrap_or('\\'))
                }
                next if next == quote => return Ok(()),
                next => text.push(next),
            }
        }
    }
}
