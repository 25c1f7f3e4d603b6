//! Runs Rhai's parser, noting where each token lies and keeping number literals as digits.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use regex::Regex;
use rhai::{AST, Engine, LexError, OptimizationLevel, ParseError, Position, Token};

use super::MOST_LEVELS;
use super::offsets::Offsets;

pub(super) struct Tokens<'t> {
    pub text: &'t str,
    pub all: Vec<(Token, Range<usize>)>,
    offsets: Arc<Offsets>,
}

/// Without floats Rhai cannot read `1e3`. It is shown zeros in that place, and the token is then put right.
pub(super) fn parse(text: &str) -> (Result<AST, ParseError>, Tokens<'_>) {
    static EXPONENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\b\d+(\.\d+)?[eE][+-]?\d+\b").expect("the pattern is sound"));
    let mut exponents: Vec<Range<usize>> = EXPONENT.find_iter(text).map(|found| found.range()).collect();
    let (parsed, tokens) = parse_masked(text, &exponents);
    // The others stand inside a text, a name or a longer number, which must stay as written.
    let count = exponents.len();
    exponents.retain(|own| {
        let holder = tokens.all.partition_point(|(_, range)| range.start <= own.start).checked_sub(1);
        let is_whole = |name: &str| name.trim_start_matches('-') == &text[own.clone()];
        matches!(holder.map(|index| &tokens.all[index].0), Some(Token::Identifier(name)) if is_whole(name))
    });
    if exponents.len() == count { (parsed, tokens) } else { parse_masked(text, &exponents) }
}

fn parse_masked<'t>(text: &'t str, exponents: &[Range<usize>]) -> (Result<AST, ParseError>, Tokens<'t>) {
    let mut masked = text.to_string();
    exponents.iter().for_each(|range| masked.replace_range(range.clone(), &"0".repeat(range.len())));
    let offsets = Arc::new(Offsets::of(text));
    let (written, exponents, places) = (text.to_string(), exponents.to_vec(), offsets.clone());
    let unmask = move |token: Token, position| {
        if exponents.is_empty() || !matches!(token, Token::IntegerConstant(0)) {
            return token;
        }
        let start = places.at(position);
        let digits = start + usize::from(written[start..].starts_with('-'));
        let place = exponents.binary_search_by_key(&digits, |range| range.start);
        place.map_or(token, |place| Token::Identifier(Box::new(written[start..exponents[place].end].into())))
    };
    let seen = Arc::new(Mutex::new(Vec::<(Token, Position)>::new()));
    let mut engine = Engine::new_raw();
    engine.set_optimization_level(OptimizationLevel::None).set_max_expr_depths(MOST_LEVELS, MOST_LEVELS);
    let noted = seen.clone();
    // Rhai marks this hook as deprecated only to say that it may change.
    #[allow(deprecated)]
    engine.on_parse_token(move |token, position, _| {
        let mut noted = noted.lock();
        let after_dot = matches!(noted.last(), Some((Token::Period | Token::Elvis, _)));
        let token = respell(unmask(token, position), after_dot);
        noted.push((token.clone(), position));
        token
    });
    let parsed = engine.compile_expression(masked);

    let mut seen = std::mem::take(&mut *seen.lock());
    let read_to_end = seen.iter().any(|(token, _)| *token == Token::EOF);
    seen.retain(|(token, _)| *token != Token::EOF);
    let starts: Vec<usize> = seen.iter().map(|(_, position)| offsets.at(*position)).collect();
    let range = |index: usize| {
        let start = starts[index];
        let word = || text[start..].find(char::is_whitespace).filter(|_| !read_to_end).map(|length| start + length);
        let next = starts.get(index + 1).copied().or_else(word).unwrap_or(text.len());
        start..start + text[start..next.max(start)].trim_end().len()
    };
    let all = seen.into_iter().enumerate().map(|(index, (token, _))| (token, range(index))).collect();
    (parsed, Tokens { text, all, offsets })
}

/// Numbers that are not 64-bit integers pass through the parser as names, so that none is rounded or refused.
fn respell(token: Token, after_dot: bool) -> Token {
    let name = |text: &str| Token::Identifier(Box::new(text.into()));
    match token {
        Token::DecimalConstant(number) => name(&number.1),
        Token::LexError(error) => match &*error {
            LexError::MalformedNumber(digits) if number_literal(digits).is_some() => name(digits),
            _ => Token::LexError(error),
        },
        // The lexer chose these by the token before, which may have been respelt since.
        Token::UnaryMinus => Token::Minus,
        Token::UnaryPlus => Token::Plus,
        token => match keyword(&token) {
            Some(word) if after_dot || word == "null" => name(&word),
            _ => token,
        },
    }
}

pub(super) fn number_literal(name: &str) -> Option<serde_json::Number> {
    let (sign, unsigned) = name.split_at(usize::from(name.starts_with('-')));
    let significant = unsigned.trim_start_matches('0');
    let zero = if significant != unsigned && !significant.starts_with(|first: char| first.is_ascii_digit()) {
        "0"
    } else {
        ""
    };
    format!("{sign}{zero}{significant}").parse().ok()
}

/// The word of a token that Rhai keeps for itself.
pub(super) fn keyword(token: &Token) -> Option<String> {
    let is_kept = matches!(token, Token::Reserved(_) | Token::Underscore) || token.is_standard_keyword();
    is_kept.then(|| token.to_string()).filter(|word| word.chars().all(|letter| letter.is_alphabetic() || letter == '_'))
}

fn nesting(token: &Token) -> i32 {
    match token {
        Token::LeftParen | Token::LeftBracket | Token::QuestionBracket | Token::LeftBrace | Token::MapStart => 1,
        Token::RightParen | Token::RightBracket | Token::RightBrace => -1,
        _ => 0,
    }
}

impl Tokens<'_> {
    /// The first token of each member of the list or map that opens at a token.
    pub fn members(&self, open: usize) -> Vec<usize> {
        let (mut starts, mut depth) = (Vec::new(), 0);
        for (index, pair) in self.all.windows(2).enumerate().skip(open) {
            depth += nesting(&pair[0].0);
            if depth <= 0 {
                break;
            }
            if depth == 1 && (index == open || pair[0].0 == Token::Comma) && nesting(&pair[1].0) >= 0 {
                starts.push(index + 1);
            }
        }
        starts
    }

    pub fn index_at(&self, position: Position) -> usize {
        let offset = self.offsets.at(position);
        self.all.partition_point(|(_, range)| range.start <= offset).saturating_sub(1)
    }

    pub fn range(&self, index: usize) -> Range<usize> {
        self.all.get(index).map_or(self.text.len()..self.text.len(), |(_, range)| range.clone())
    }

    /// The range, grown until it holds the partner of each of its brackets.
    pub fn balanced(&self, mut range: Range<usize>) -> Range<usize> {
        let first = self.all.partition_point(|(_, own)| own.start < range.start);
        let end = self.all.partition_point(|(_, own)| own.start < range.end).max(first);
        let (mut depth, mut lowest) = (0, 0);
        for (token, _) in &self.all[first..end] {
            depth += nesting(token);
            lowest = lowest.min(depth);
        }
        let (mut unopened, mut unclosed) = (-lowest, depth - lowest);
        let (mut before, mut after) = (self.all[..first].iter().rev(), self.all[end..].iter());
        while let Some((token, own)) = before.next().filter(|_| unopened > 0) {
            unopened -= nesting(token);
            range.start = own.start;
        }
        while let Some((token, own)) = after.next().filter(|_| unclosed > 0) {
            unclosed += nesting(token);
            range.end = own.end;
        }
        range
    }
}
