//! Rhai's parse errors, reworded for people who come from spreadsheets and SQL.

use pipewright_record::{Diagnostic, excerpt};
use rhai::{LexError, ParseError, ParseErrorType, Token};

use super::MOST_LEVELS;
use super::tokens::{Tokens, keyword, number_literal};

/// The first keyword that no formula can hold, which is most likely the name of a field.
pub(super) fn misplaced_word(tokens: &Tokens) -> Option<Diagnostic> {
    let has_a_use = |token: &Token| matches!(token, Token::If | Token::Else | Token::In | Token::True | Token::False);
    (0..tokens.all.len()).filter(|index| !has_a_use(&tokens.all[*index].0)).find_map(|index| as_field(tokens, index))
}

/// The first number that Rhai would take for something else: `1.e3` for a field of 1, and 64 bits of ones for -1.
pub(super) fn misread_number(tokens: &Tokens) -> Option<Diagnostic> {
    let token = |index: usize| tokens.all.get(index).map(|(token, _)| token);
    tokens.all.iter().enumerate().find_map(|(index, (own, range))| {
        let has_field = token(index + 1) == Some(&Token::Period)
            && !matches!(token(index + 3), Some(Token::LeftParen | Token::Unit));
        let is_misread = match own {
            Token::IntegerConstant(0) => has_field,
            Token::IntegerConstant(int) => has_field || (*int < 0) != tokens.text[range.clone()].starts_with('-'),
            Token::Identifier(name) => has_field && number_literal(name).is_some(),
            _ => false,
        };
        let problem =
            || Diagnostic::error("syntax", "this is not a number").help("Write one as `1500`, `0.25` or `1.5e3`.");
        is_misread.then(|| problem().range(range.start..tokens.range(if has_field { index + 1 } else { index }).end))
    })
}

fn as_field(tokens: &Tokens, index: usize) -> Option<Diagnostic> {
    let (token, range) = tokens.all.get(index)?;
    let word = keyword(token)?;
    let spelt = format!("record[\"{word}\"]");
    let problem = Diagnostic::error("keyword", format!("`{word}` is a keyword, and cannot stand here"))
        .range(range.start..tokens.text.len().min(range.start + word.len()))
        .suggest(&spelt)
        .help(format!("For a field of that name, use `{spelt}`. Statements belong in a script step."));
    Some(problem)
}

pub(super) fn too_deep() -> Diagnostic {
    Diagnostic::error("formula-limit", format!("the formula is over the limit of {MOST_LEVELS} levels of nesting"))
        .help("Work out parts of it in fields of their own, or test many values with `in [a, b, c]`.")
}

pub(super) fn explain(error: &ParseError, tokens: &Tokens) -> Diagnostic {
    // A missing token is reported at the end of the one before, but the one that came instead says more.
    let index = match error.err_type() {
        ParseErrorType::MissingToken(..) => tokens.all.len().saturating_sub(1),
        _ => tokens.index_at(error.position()),
    };
    let range = tokens.range(index);
    let found = &tokens.text[range.clone()];
    let is_last_read = index + 1 == tokens.all.len();
    let message = match error.err_type() {
        ParseErrorType::ExprTooDeep => return too_deep(),
        ParseErrorType::UnexpectedEOF => "the formula ends too soon".into(),
        ParseErrorType::BadInput(LexError::UnterminatedString) => "this text has no closing quote".into(),
        ParseErrorType::BadInput(LexError::MalformedChar(_)) => "text goes in double quotes".into(),
        ParseErrorType::BadInput(LexError::UnexpectedInput(_))
        | ParseErrorType::UnknownOperator(_)
        | ParseErrorType::Reserved(_) => format!("`{}` is not expected here", excerpt(found)),
        other => {
            let message = other.to_string().replace('\'', "`");
            let mut letters = message.chars();
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
        }
    };
    let is_whole_word = tokens.all.len() == 1 || matches!(error.err_type(), ParseErrorType::BadInput(_));
    if let Some(problem) = as_field(tokens, index).filter(|_| is_whole_word && !matches!(found, "true" | "false")) {
        return problem;
    }
    let problem = Diagnostic::error("syntax", message).range(range);
    match (error.err_type(), tokens.all.get(index).map(|(token, _)| token), found.to_lowercase().as_str()) {
        _ if tokens.text.contains("{{") => problem.help("In a formula a field has no braces: `qty`, not `{{qty}}`."),
        (ParseErrorType::BadInput(LexError::MalformedEscapeSequence(_)), ..) => {
            problem.help("Write a backslash twice, or put the text between backticks: `\\d+`.")
        }
        (_, Some(Token::Equals), _) | (.., "===") => problem.suggest("=="),
        (.., "!==") => problem.suggest("!="),
        (.., "and") => problem.suggest("&&"),
        (.., "or") => problem.suggest("||"),
        (_, Some(Token::GreaterThan), _) => problem.help("For \"is not equal to\", write `!=`."),
        (_, _, word) if word.starts_with("<-") => problem.help("Put a space between `<` and `-`."),
        (_, _, word) if word.starts_with('?') => problem.help("Write `if condition { one } else { other }`."),
        (_, _, word) if word.starts_with(['$', '@']) => {
            problem.help("Write such a field as `record[\"$recordId\"]`, and a parameter as `params.name`.")
        }
        (ParseErrorType::BadInput(_), Some(Token::Identifier(_)), _) if is_last_read => {
            problem.help("An operator may be missing. A field with a space in its name is `record[\"First name\"]`.")
        }
        _ => problem,
    }
}
