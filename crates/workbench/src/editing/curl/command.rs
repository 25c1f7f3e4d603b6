//! Reads the words of a cURL command. Nothing is run, and no error repeats what may be a credential.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

const MOST_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Command {
    pub url: String,
    pub method: Option<String>,
    pub headers: Vec<(String, String)>,
    pub data: Vec<String>,
    /// `name:password`.
    pub user: Option<String>,
    pub is_data_in_query: bool,
    pub notes: Vec<String>,
}

/// Options that change nothing about the request.
const HARMLESS: [&str; 22] = [
    "-s",
    "-S",
    "-v",
    "-i",
    "-f",
    "-g",
    "-L",
    "-N",
    "-#",
    "-4",
    "-6",
    "--silent",
    "--show-error",
    "--verbose",
    "--include",
    "--fail",
    "--fail-with-body",
    "--globoff",
    "--location",
    "--compressed",
    "--basic",
    "--http1.1",
];
const HARMLESS_WITH_VALUE: [&str; 12] = [
    "-o",
    "-w",
    "-m",
    "-D",
    "-c",
    "--output",
    "--write-out",
    "--max-time",
    "--dump-header",
    "--cookie-jar",
    "--connect-timeout",
    "--retry",
];
/// The letters of short options that take a value, which may follow without a space.
const LETTERS_WITH_VALUE: &str = "XHdubAeFTxEowmDc";

impl Command {
    pub fn read(text: &str) -> Result<Command, String> {
        if text.len() > MOST_BYTES {
            return Err("The command is over the limit of 1 MB. Shorten its body to one record.".into());
        } else if text.contains(" ^\"") || text.lines().any(|line| line.trim_end().ends_with(" ^")) {
            return Err("This is quoted for Windows’ cmd. Copy it as “cURL (bash)” instead.".into());
        }
        let text = plain_quotes(&text.replace("\r\n", "\n"));
        let words = shell_words::split(text.trim().trim_start_matches("$ "));
        let mut words = words.map_err(|_| "A quote in the command is never closed.")?.into_iter();
        if !words.next().is_some_and(|first| matches!(first.as_str(), "curl" | "curl.exe")) {
            return Err("A cURL command starts with `curl`.".into());
        }
        let mut command = Command::default();
        while let Some(word) = words.next() {
            match word.strip_prefix('-') {
                None if matches!(word.as_str(), "|" | ">" | ">>" | "&&" | ";") => break,
                None => command.set_url(word)?,
                Some(long) if long.starts_with('-') => match word.split_once('=') {
                    Some((option, value)) => command.option(option, &mut || Some(value.into()))?,
                    None => command.option(&word, &mut || words.next())?,
                },
                Some(letters) => {
                    for (at, letter) in letters.char_indices() {
                        let rest = Some(&letters[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
                        command.option(&format!("-{letter}"), &mut || rest.map(Into::into).or_else(|| words.next()))?;
                        if LETTERS_WITH_VALUE.contains(letter) {
                            break;
                        }
                    }
                }
            }
        }
        if command.url.is_empty() { Err("The command has no URL.".into()) } else { Ok(command) }
    }

    fn set_url(&mut self, url: String) -> Result<(), String> {
        if !self.url.is_empty() {
            return Err("The command has more than one URL. Is a value with spaces missing its quotes?".into());
        }
        self.url = url;
        Ok(())
    }

    fn option(&mut self, name: &str, next: &mut dyn FnMut() -> Option<String>) -> Result<(), String> {
        let mut value = || next().ok_or_else(|| format!("`{name}` has no value."));
        match name {
            "--url" => self.set_url(value()?)?,
            "-X" | "--request" => self.method = Some(value()?.to_uppercase()),
            "-I" | "--head" => self.method = Some("HEAD".into()),
            "-G" | "--get" => self.is_data_in_query = true,
            "-u" | "--user" => self.user = Some(value()?),
            "-A" | "--user-agent" => self.headers.push(("User-Agent".into(), value()?)),
            "-e" | "--referer" => self.headers.push(("Referer".into(), value()?)),
            "--oauth2-bearer" => self.headers.push(("Authorization".into(), format!("Bearer {}", value()?))),
            "-b" | "--cookie" => match value()? {
                cookies if cookies.contains('=') => self.headers.push(("Cookie".into(), cookies)),
                _ => self.notes.push("The file of cookies was not read.".into()),
            },
            "-H" | "--header" => {
                let header = value()?;
                let (name, text) = header.split_once(':').ok_or("A header has no `:` after its name.")?;
                self.headers.push((name.trim().into(), text.trim().into()));
            }
            "--data-raw" => self.data.push(value()?),
            "-d" | "--data" | "--data-ascii" | "--data-binary" | "--json" => {
                match value()? {
                    file if file.starts_with('@') => {
                        self.method.get_or_insert("POST".into());
                        self.notes.push("The body is in a file, which was not read.".into());
                    }
                    data => self.data.push(data),
                }
                if name == "--json" {
                    self.headers.insert(0, ("Content-Type".into(), "application/json".into()));
                }
            }
            "--data-urlencode" => {
                let pair = value()?;
                let (name, text) = pair.split_at(pair.find('=').map_or(0, |at| at + 1));
                self.data.push(format!(
                    "{}{}",
                    name.trim_start_matches('='),
                    utf8_percent_encode(text, NON_ALPHANUMERIC)
                ));
            }
            "-k" | "--insecure" => {
                self.notes
                    .push("Certificates are always checked. For one of your own, set the connection’s CA file.".into());
            }
            "-F" | "--form" | "-T" | "--upload-file" => {
                return Err(format!("`{name}` uploads files, which a step cannot do."));
            }
            _ if HARMLESS.contains(&name) => {}
            _ if HARMLESS_WITH_VALUE.contains(&name) => _ = value()?,
            _ => return Err(format!("The option `{name}` cannot be carried over. Take it out, and try again.")),
        }
        Ok(())
    }
}

/// Browsers write Bash's `$'…'` around text with an apostrophe or a line break, which POSIX quoting does not have.
fn plain_quotes(text: &str) -> String {
    let (mut plain, mut quote, mut rest) = (String::new(), None, text.chars().peekable());
    while let Some(character) = rest.next() {
        match (quote, character) {
            (None, '$') if rest.next_if_eq(&'\'').is_some() => {
                plain.push_str(
                    &unescaped(&mut rest).map_or("'".into(), |inside| shell_words::quote(&inside).into_owned()),
                );
                continue;
            }
            (None | Some('"'), '\\') => {
                plain.extend(Some(character).into_iter().chain(rest.next()));
                continue;
            }
            (None, '\'' | '"') => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        plain.push(character);
    }
    plain
}

/// Up to the closing apostrophe, if there is one.
fn unescaped(rest: &mut std::iter::Peekable<std::str::Chars>) -> Option<String> {
    let mut inside = String::new();
    loop {
        match rest.next()? {
            '\'' => return Some(inside),
            '\\' => match rest.next()? {
                'n' => inside.push('\n'),
                'r' => inside.push('\r'),
                't' => inside.push('\t'),
                letter @ ('x' | 'u') => {
                    let digits = std::iter::from_fn(|| rest.next_if(char::is_ascii_hexdigit));
                    let digits: String = digits.take(if letter == 'x' { 2 } else { 4 }).collect();
                    inside.push(char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?);
                }
                same @ ('\\' | '\'' | '"') => inside.push(same),
                other => inside.extend(['\\', other]),
            },
            other => inside.push(other),
        }
    }
}
