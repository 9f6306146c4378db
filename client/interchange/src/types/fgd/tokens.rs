//! The words, strings and signs of an FGD file.

use crate::report::{Result, quoted, refuse};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name or a number.
    Word(&'a str),
    /// Without its quotes.
    Text(&'a str),
    Sign(char),
    End,
}

const SIGNS: &str = "@()[]{}:=,+";

#[derive(Clone)]
pub struct Tokens<'a> {
    rest: &'a str,
    pub line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(rest: &'a str) -> Self {
        Self { rest, line: 1 }
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        let breaks = taken.match_indices(['\n', '\r']);
        let is_whole =
            |(at, sign): &(usize, &str)| *sign == "\n" || !taken[*at..].starts_with("\r\n");
        self.line += breaks.filter(is_whole).count();
        taken
    }

    pub fn next(&mut self) -> Result<Token<'a>> {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            if !self.rest.starts_with("//") {
                break;
            }
            self.take(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        }
        let token = match self.rest.chars().next() {
            None => return Ok(Token::End),
            Some(sign) if SIGNS.contains(sign) => {
                self.take(1);
                return Ok(Token::Sign(sign));
            }
            Some('"') => {
                let Some(length) = self.string_length() else {
                    refuse!("line {}: a string has no closing quote", self.line)
                };
                Token::Text(&self.take(length + 2)[1..=length])
            }
            Some(_) => {
                let ends = |(at, c): &(usize, char)| {
                    c.is_whitespace()
                        || *c == '"'
                        || SIGNS.contains(*c)
                        || self.rest[*at..].starts_with("//")
                };
                let end = self.rest.char_indices().find(ends);
                Token::Word(self.take(end.map_or(self.rest.len(), |(at, _)| at)))
            }
        };
        // Bytes that are not UTF-8 do no harm in a comment.
        match token {
            Token::Word(text) | Token::Text(text) if text.contains('\u{fffd}') => {
                refuse!(
                    "line {}: it is not UTF-8, which it must be saved as",
                    self.line
                )
            }
            _ => Ok(token),
        }
    }

    /// A quote after a backslash is part of the string, unless the string is a Windows path.
    fn string_length(&self) -> Option<usize> {
        let inner = &self.rest[1..];
        let mut quotes = inner.match_indices('"').map(|(at, _)| at);
        quotes.find(|&at| {
            let next = inner[at + 1..]
                .trim_start_matches([' ', '\t'])
                .chars()
                .next();
            !inner[..at].ends_with('\\') || next.is_none_or(|c| ":=\r\n".contains(c))
        })
    }

    pub fn peek(&self) -> Result<Token<'a>> {
        self.clone().next()
    }

    /// Steps past a sign, if it comes next.
    pub fn eat(&mut self, sign: char) -> Result<bool> {
        let is_next = self.peek()? == Token::Sign(sign);
        if is_next {
            self.next()?;
        }
        Ok(is_next)
    }

    pub fn expect(&mut self, sign: char) -> Result<()> {
        match self.next()? {
            Token::Sign(found) if found == sign => Ok(()),
            other => self.unexpected(other, &sign.to_string()),
        }
    }

    /// A word or a string.
    pub fn name(&mut self, what: &str) -> Result<&'a str> {
        match self.next()? {
            Token::Word(name) | Token::Text(name) => Ok(name),
            other => self.unexpected(other, what),
        }
    }

    pub fn unexpected<T>(&self, found: Token<'_>, expected: &str) -> Result<T> {
        let found = match found {
            Token::Word(text) | Token::Text(text) => quoted(text),
            Token::Sign(sign) => sign.to_string(),
            Token::End => "the end of the file".into(),
        };
        refuse!("line {}: expected {expected}, not {found}", self.line)
    }

    /// The words up to the bracket that closes one which has just been read.
    pub fn until_closed(&mut self) -> Result<Vec<&'a str>> {
        let (mut words, mut depth) = (Vec::new(), 1usize);
        while depth > 0 {
            match self.next()? {
                Token::Sign('(' | '[' | '{') => depth += 1,
                Token::Sign(')' | ']' | '}') => depth -= 1,
                Token::Word(word) => words.push(word),
                Token::End => return self.unexpected(Token::End, "a closing bracket"),
                Token::Sign(_) | Token::Text(_) => {}
            }
        }
        Ok(words)
    }

    /// The values that follow, each after a colon. One that is left out is empty.
    pub fn columns(&mut self) -> Result<Vec<String>> {
        let mut columns = Vec::new();
        while self.eat(':')? {
            let mut column = String::new();
            loop {
                let mut ahead = self.clone();
                match ahead.next()? {
                    Token::Text(text) => column += &text.replace("\\\"", "\""),
                    // After an empty last column, a word starts the next property.
                    Token::Word(word) if ahead.line == self.line => column += word,
                    _ => break,
                }
                *self = ahead;
                if !self.eat('+')? {
                    break;
                }
            }
            columns.push(column);
        }
        Ok(columns)
    }
}
