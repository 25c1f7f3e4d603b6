//! What a script's tokens tell that Rhai's tree does not.

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;
use rhai::{AST, Engine, ParseError, Position, Token};

/// Functions that change a text in place in plain Rhai, and give a new one in the library.
const NO_LONGER_IN_PLACE: [&str; 2] = ["trim", "replace"];

pub(super) struct Survey {
    tokens: Vec<(Token, Position)>,
    /// Rhai sorts the keys of a map, so new fields take the order in which the script first writes them.
    written_keys: HashMap<String, WrittenKey>,
}

#[derive(Clone, Copy)]
pub(super) struct WrittenKey {
    pub place: usize,
    pub is_in_literal: bool,
}

impl Survey {
    pub fn compile(engine: &mut Engine, code: &str) -> (Result<AST, ParseError>, Survey) {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let noted = seen.clone();
        // Rhai marks this hook as deprecated only to say that it may change.
        #[allow(deprecated)]
        engine.on_parse_token(move |token, position, _| {
            let token = if matches!(&token, Token::Reserved(word) if **word == "null") { Token::Unit } else { token };
            noted.lock().push((token.clone(), position));
            token
        });
        let ast = engine.compile(code);
        let tokens: Vec<(Token, Position)> = std::mem::take(&mut seen.lock());

        let mut written_keys = HashMap::new();
        for (place, around) in tokens.windows(4).enumerate() {
            let [before, (Token::Identifier(key) | Token::StringConstant(key), _), after, last] = around else {
                continue;
            };
            let is_in_literal = match (&before.0, &after.0, &last.0) {
                (_, Token::Colon, _) => true,
                (Token::Period, Token::Equals, _) | (Token::LeftBracket, Token::RightBracket, Token::Equals) => false,
                _ => continue,
            };
            written_keys.entry(key.to_string()).or_insert(WrittenKey { place, is_in_literal }).is_in_literal |=
                is_in_literal;
        }
        (ast, Survey { tokens, written_keys })
    }

    pub fn written(&self, key: &str) -> Option<WrittenKey> {
        self.written_keys.get(key).copied()
    }

    pub fn uses_this(&self) -> bool {
        self.tokens.iter().any(|(token, _)| matches!(token, Token::Reserved(word) if **word == "this"))
    }

    /// A statement such as `name.trim();`, which would silently do nothing.
    pub fn discarded_call(&self) -> Option<(&str, Position)> {
        self.tokens.iter().enumerate().find_map(|(index, (token, position))| {
            let Token::Identifier(name) = token else { return None };
            let is_discarded = NO_LONGER_IN_PLACE.contains(&name.as_str()) && self.is_whole_statement(index);
            is_discarded.then_some((name.as_str(), *position))
        })
    }

    fn is_whole_statement(&self, name: usize) -> bool {
        let mut before = self.tokens[..name].iter().rev().map(|(token, _)| token);
        let start = before.find(|token| !matches!(token, Token::Identifier(_) | Token::Period));
        let mut after = self.tokens[name + 1..].iter().map(|(token, _)| token);
        let mut depth = 0;
        let close = after.find(|token| {
            depth += i32::from(**token == Token::LeftParen) - i32::from(**token == Token::RightParen);
            depth == 0
        });
        matches!(start, Some(Token::SemiColon | Token::LeftBrace | Token::RightBrace))
            && matches!(close, Some(Token::RightParen | Token::Unit))
            && after.next() == Some(&Token::SemiColon)
    }
}
