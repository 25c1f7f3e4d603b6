//! The files around a bundle, from `templates/`.
//!
//! Free text reaches only `run.sh`, where it is quoted, and the README. Units, manifests, the Dockerfile and the Spark job
//! get names that are made of plain letters here.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, UndefinedBehavior, Value, context};
use pipewright_engine::{Environment, Shard};

use super::packing::Packed;
use super::schedule::Schedule;
use super::{ExportOptions, ExportedFile, NeededParam, Platform};

const NIGHTLY: &str = "0 2 * * *";
/// A CronJob's name may have 52 characters, and some names here add an ending.
const LONGEST_NAME: usize = 40;

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("templates/", $name, ".jinja"))
    };
}

static JINJA: LazyLock<minijinja::Environment<'static>> = LazyLock::new(|| {
    let mut jinja = minijinja::Environment::new();
    let syntax = SyntaxConfig::builder().keep_trailing_newline(true).trim_blocks(true).lstrip_blocks(true).build();
    jinja.set_syntax(syntax.unwrap_or_default());
    jinja.set_auto_escape_callback(|_| AutoEscape::None);
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    jinja.add_filter("shell", |word: &str| shell_words::quote(word).into_owned());
    jinja.add_filter("prose", |text: &str| text.replace(char::is_control, " ").replace('|', r"\|").replace('<', r"\<"));
    jinja.add_filter("code", |text: &str| {
        let fence = "`".repeat(text.matches('`').count() + 1);
        let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
        format!("{fence}{pad}{}{pad}{fence}", text.replace(char::is_control, " ").replace('|', r"\|"))
    });
    jinja
});

pub struct Deployment {
    pub name: String,
    pub shards: Option<u32>,
    platform: Platform,
    file_name: String,
    environment: Environment,
    schedule: Option<Schedule>,
    image: String,
}

impl Deployment {
    pub fn of(file_name: &str, environment: Environment, options: &ExportOptions) -> Result<Self, String> {
        use Platform::*;
        let ExportOptions { platform, shards, .. } = *options;
        let is_scheduled = matches!(platform, Docker | Systemd | Kubernetes);
        if let Some(count) = shards {
            format!("0/{count}").parse::<Shard>().map_err(|why| format!("There cannot be {count} shards: {why}."))?;
        }
        let misfit = match platform {
            Docker | Systemd if shards.is_some() => {
                "Shards are for a bundle, Kubernetes and Spark. One runner uses all cores."
            }
            Spark if shards.is_none() => "A Spark job needs a number of shards.",
            _ if options.schedule.is_some() && !is_scheduled => "A schedule is for Docker, systemd and Kubernetes.",
            Bundle | Systemd | Spark if options.image.is_some() => "An image is for Docker and Kubernetes.",
            _ if options.image.as_deref().is_some_and(|image| !is_image(image)) => {
                "The image must be a name such as `registry.example.com/team/orders:1`."
            }
            _ => "",
        };
        if !misfit.is_empty() {
            return Err(misfit.into());
        }
        let shards = shards.filter(|count| *count > 1 || platform == Spark);
        let schedule = options.schedule.as_deref().or((is_scheduled && shards.is_none()).then_some(NIGHTLY));
        let name = name_of(file_name, environment);
        Ok(Deployment {
            image: options.image.clone().unwrap_or(format!("{name}:latest")),
            schedule: schedule.map(Schedule::parse).transpose()?,
            file_name: file_name.into(),
            name,
            shards,
            platform,
            environment,
        })
    }

    pub fn in_bundle(&self, path: &str) -> String {
        if self.platform == Platform::Bundle { path.into() } else { format!("bundle/{path}") }
    }

    pub fn files(
        &self,
        packed: &Packed,
        params: &[NeededParam],
        secrets: &[String],
        notes: &[String],
    ) -> Result<Vec<ExportedFile>, String> {
        let settings = ("settings.env.example", template!("settings.env"));
        let image = [("Dockerfile", template!("Dockerfile")), (".dockerignore", template!("dockerignore"))];
        let (service, timer) = (format!("{}.service", self.name), format!("{}.timer", self.name));
        let (steps, own) = match self.platform {
            Platform::Bundle => (template!("bundle.md"), vec![]),
            Platform::Docker => {
                (template!("docker.md"), vec![image[0], ("start.sh", template!("docker-start.sh")), settings, image[1]])
            }
            Platform::Systemd => {
                let units = [(&*service, template!("service")), (&*timer, template!("timer"))];
                (
                    template!("systemd.md"),
                    vec![units[0], units[1], ("start.sh", template!("systemd-start.sh")), settings],
                )
            }
            Platform::Kubernetes => (
                template!("kubernetes.md"),
                vec![("kubernetes.yaml", template!("kubernetes.yaml")), image[0], image[1]],
            ),
            Platform::Spark => (template!("spark.md"), vec![("job.py", template!("job.py"))]),
        };
        let (readme, command) = ([template!("README.md"), steps].concat(), self.in_bundle("run.sh"));
        let context = self.context(packed, params, secrets, notes);
        let render = |(path, template): (&str, &str)| {
            // A checkout on Windows may have given the templates line ends that a shell does not take.
            let text = JINJA.render_str(&template.replace("\r\n", "\n"), context.clone());
            text.map(|text| ExportedFile::new(path.into(), text))
                .map_err(|error| format!("`{path}` cannot be made: {error}."))
        };
        [("README.md", &*readme)].into_iter().chain(own).chain([(&*command, template!("run.sh"))]).map(render).collect()
    }

    fn context(&self, packed: &Packed, params: &[NeededParam], secrets: &[String], notes: &[String]) -> Value {
        let is_passed = |name: &str| {
            packed.given.contains_key(name) || packed.paths.get(name).is_some_and(|path| path.is_in_working_folder)
        };
        let described = |NeededParam { name, value, purpose, variable, .. }: &NeededParam| {
            context! {
                name => name.clone(), value => value.clone(), purpose => purpose.clone(), variable => variable.clone(),
                is_needed => value.is_none(), is_passed => value.is_some() && is_passed(name),
            }
        };
        let has_own_files = params.iter().any(|it| it.purpose.is_some() && (it.value.is_none() || is_passed(&it.name)));
        context! {
            name => self.name.clone(),
            title => packed.pipeline["name"].as_str().unwrap_or(&self.name).to_string(),
            file => self.file_name.clone(),
            environment => self.environment.name(),
            version => env!("CARGO_PKG_VERSION"),
            image => self.image.clone(),
            shards => self.shards,
            cron => self.schedule.as_ref().map(Schedule::cron),
            calendar => self.schedule.as_ref().map(Schedule::calendar),
            params => params.iter().map(described).collect::<Vec<_>>(),
            secrets => secrets.to_vec(),
            notes => notes.to_vec(),
            has_own_files => has_own_files,
            has_tests => packed.has_tests,
        }
    }
}

/// The environment is in it, so that two of them can stand side by side with their own secrets and state.
fn name_of(file_name: &str, environment: Environment) -> String {
    let stem = file_name.trim_end_matches(".json").trim_end_matches(".pipeline").to_lowercase();
    let words: Vec<&str> = stem.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut name = words.join("-");
    if !name.starts_with(|first: char| first.is_ascii_lowercase()) {
        name.insert_str(0, "pipeline-");
    }
    let ending = format!("-{}", environment.name().to_lowercase());
    // Two files must not come to share a name, and with it a volume, for the letters that it cannot have.
    let loses_letters = name.len() + ending.len() > LONGEST_NAME || !stem.is_ascii();
    let mark = format!("-{:04x}", xxhash_rust::xxh3::xxh3_64(stem.as_bytes()) as u16);
    let ending = if loses_letters { format!("{mark}{ending}") } else { ending };
    name.truncate(LONGEST_NAME - ending.len());
    format!("{}{ending}", name.trim_end_matches('-'))
}

fn is_image(image: &str) -> bool {
    image.starts_with(|first: char| first.is_ascii_alphanumeric())
        && image.chars().all(|it| it.is_ascii_alphanumeric() || "._-/:@".contains(it))
}
