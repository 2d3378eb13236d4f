//! The conditions of `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if`.

use regex_automata::meta::Regex;

const MAX_NESTING: usize = 200;

/// Whether `condition` holds when exactly `features` do.
pub fn evaluate(condition: &str, features: &[&str]) -> Result<bool, String> {
    let mut parser = Parser { rest: condition.trim_start(), features };
    let value = parser.any(0)?;
    if parser.rest.is_empty() { Ok(value) } else { Err(parser.expected("`&&` or `||`")) }
}

struct Parser<'a> {
    rest: &'a str,
    features: &'a [&'a str],
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.split_whitespace().next() {
            Some(found) => format!("expected {what} in the condition, found `{found}`"),
            None => format!("expected {what} at the end of the condition"),
        }
    }

    fn any(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.all(depth)?;
        while self.eat("||") {
            value |= self.all(depth)?;
        }
        Ok(value)
    }

    fn all(&mut self, depth: usize) -> Result<bool, String> {
        let mut value = self.operand(depth)?;
        while self.eat("&&") {
            value &= self.operand(depth)?;
        }
        Ok(value)
    }

    fn operand(&mut self, depth: usize) -> Result<bool, String> {
        if depth > MAX_NESTING {
            Err(format!("the condition is nested more than {MAX_NESTING} deep"))
        } else if self.eat("!") {
            Ok(!self.operand(depth + 1)?)
        } else if self.eat("(") {
            let value = self.any(depth + 1)?;
            if self.eat(")") { Ok(value) } else { Err(self.expected("`)`")) }
        } else {
            self.feature()
        }
    }

    /// A name, in which `{{regexes}}` may stand for parts.
    fn feature(&mut self) -> Result<bool, String> {
        let whole = self.rest;
        let mut pattern = String::new();
        loop {
            let after = self
                .rest
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            pattern += &regex_syntax::escape(&self.rest[..self.rest.len() - after.len()]);
            self.rest = after;
            let regex = after.strip_prefix("{{").and_then(|inside| inside.split_once("}}"));
            let Some((regex, rest)) = regex.filter(|(regex, _)| !regex.is_empty()) else { break };
            pattern += &format!("(?:{regex})");
            self.rest = rest;
        }
        let name = &whole[..whole.len() - self.rest.len()];
        if name.is_empty() {
            return Err(self.expected("a feature"));
        }
        self.rest = self.rest.trim_start();
        let mut features = self.features.iter().chain(&["true"]);
        if !name.contains("{{") {
            return Ok(features.any(|feature| *feature == name));
        }
        let regex = Regex::new(&format!("^{pattern}$"))
            .map_err(|_| format!("`{name}` has an invalid regex"))?;
        Ok(features.any(|feature| regex.is_match(*feature)))
    }
}
