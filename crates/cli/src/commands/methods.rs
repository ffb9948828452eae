//! A subcommand for each method in the registry.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Subcommand};
use ksub::serde_json::Value;
use ksub::settings::Declaration;
use ksub::{Fields, METHODS, Method, Role, Samples, Source, Trainer};

use crate::failure::Outcome;
use crate::input::source;
use crate::runtime::Runtime;
use crate::settings::{first_paragraph, stored, typed, with_flags};

/// The flags that the methods under one verb share, if they learn from the same samples.
pub trait Verb: Args {
    const VERB: &str;
    const SAMPLES: Samples = Samples::Rows;
}

/// What was typed for one method.
pub struct Choice {
    pub method: &'static Method,
    pub given: Fields,
    /// The file with the settings that were not typed.
    pub settings: Option<PathBuf>,
    pub tune: bool,
    pub unlabelled: Option<Source>,
}

impl Choice {
    pub fn trainer(&self, runtime: &Runtime) -> Outcome<Trainer> {
        let mut given = self.settings.as_deref().map(stored).transpose()?.unwrap_or_default();
        let earlier = given.shift_remove("seed");
        given.extend(self.given.clone());
        given.insert("seed".into(), runtime.seed.map(Value::from).or(earlier).unwrap_or(0.into()));
        let trainer = Trainer::among(METHODS, self.method.name, given);
        let trainer = trainer.map_err(|error| match &self.settings {
            Some(file) => ksub::Error::About(file.display().to_string(), error.into()),
            None => error,
        });
        Ok(trainer?.tune(self.tune))
    }
}

/// One of the subcommands of `V`.
pub struct ByMethod<V>(pub Choice, pub V);

/// The methods under the verb, each with its subcommand's name.
fn methods<V: Verb>() -> impl Iterator<Item = (&'static str, &'static Method)> {
    let own = METHODS.iter().filter(|method| method.samples == V::SAMPLES);
    own.filter_map(|method| Some((method.command.strip_prefix(V::VERB)?.trim_start(), method)))
}

/// The settings of all methods that share the command of `method`.
fn declarations(method: &Method) -> Vec<(Declaration, Value)> {
    let sharing = METHODS.iter().filter(|other| other.command == method.command);
    sharing.flat_map(Method::settings).collect()
}

fn can_be_tuned(method: &Method) -> bool {
    method.role == Role::Classifier && method.samples == Samples::Rows
}

fn subcommand<V: Verb>(name: &'static str, method: &Method) -> Command {
    let (mut command, declared) = (Command::new(name), declarations(method));
    let help = "Take the settings from the --json of an earlier run; flags overrule them";
    let flag = Arg::new("settings").long("settings").value_name("FILE").help(help);
    command = command.arg(flag.value_parser(clap::value_parser!(PathBuf)));
    if can_be_tuned(method) {
        let help =
            "Search the settings that are not given, by cross-validation on the training rows";
        command = command.arg(Arg::new("tune").long("tune").action(ArgAction::SetTrue).help(help));
    }
    if method.is_semi_supervised {
        let help =
            "More rows, without labels; the labels spread to them along a graph of near neighbours";
        let flag =
            Arg::new("unlabelled").long("unlabelled").value_name("DATA").value_parser(source());
        command = command.arg(flag.conflicts_with("tune").help(help));
    }
    let required: Vec<&str> = declared
        .iter()
        .filter(|(setting, _)| setting.is_required)
        .map(|(setting, _)| setting.name)
        .collect();
    let mut command = V::augment_args(with_flags(command, declared))
        .about(first_paragraph(method.about))
        .after_help(examples(method.command));
    if method.is_transductive {
        // They are refused with the cause.
        for name in ["model", "table", "map", "strays", "init", "checkpoint", "checkpoint_interval"]
        {
            command = command.mut_arg(name, |arg| arg.hide(true));
        }
    }
    required.into_iter().fold(command, |command, name| {
        command.mut_arg(name, |arg| arg.required_unless_present_any(["init", "settings"]))
    })
}

impl<V: Verb> Subcommand for ByMethod<V> {
    fn augment_subcommands(parent: Command) -> Command {
        methods::<V>().fold(parent, |parent, (name, method)| match parent.find_subcommand(name) {
            Some(_) => parent,
            None => parent.subcommand(subcommand::<V>(name, method)),
        })
    }

    fn augment_subcommands_for_update(parent: Command) -> Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        methods::<V>().any(|(known, _)| known == name)
    }
}

impl<V: Verb> FromArgMatches for ByMethod<V> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let found = methods::<V>()
            .find_map(|(name, method)| Some((method, matches.subcommand_matches(name)?)));
        let (method, matches) =
            found.ok_or_else(|| clap::Error::new(clap::error::ErrorKind::MissingSubcommand))?;
        let choice = Choice {
            method,
            given: typed(&declarations(method), matches),
            settings: matches.get_one("settings").cloned(),
            tune: can_be_tuned(method) && matches.get_flag("tune"),
            unlabelled: method
                .is_semi_supervised
                .then(|| matches.get_one("unlabelled").cloned())
                .flatten(),
        };
        Ok(Self(choice, V::from_arg_matches(matches)?))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

fn examples(command: &str) -> &'static str {
    match command {
        "cluster krbm" => {
            "\
Examples:
  ksub cluster krbm data.h5 -k 5 -o clusters.txt
  ksub cluster krbm data.h5 -k 5 --dim 36 --labels data.h5:labels --model model.h5 --json
  ksub cluster krbm data.h5 -k 5 --dim 20 --words 10 -o words.npy

DATA may be a folder or list of images.
--labels only scores the result; it never steers it."
        }
        "cluster kflats" => {
            "Examples:\n  ksub cluster kflats data.h5 -k 5 --dim 36 --through-origin -o clusters.txt"
        }
        "cluster kmeans" => {
            "Examples:\n  ksub cluster kmeans data.h5 -k 100 --pca 32 --model model.h5 -o clusters.txt"
        }
        "cluster ssc" => {
            "Examples:\n  ksub cluster ssc data.h5 -k 5 --labels data.h5:labels -o clusters.txt"
        }
        "train kmetrics" => {
            "\
Examples:
  ksub train kmetrics data.h5 --labels data.h5:labels --model model.h5
  ksub train kmetrics data.h5 --labels data.h5:labels --pca 50 --restarts 5 --model model.h5
  ksub train kmetrics data.h5 --labels data.h5:labels --unlabelled data.h5 --model model.h5

Rows are centred (unless sparse), given a constant coordinate and scaled to unit length."
        }
        "train kflats" => {
            "Examples:\n  ksub train kflats data.h5 --labels data.h5:labels -k 1 --dim 36 --model model.h5"
        }
        "train krbm" => {
            "Examples:\n  ksub train krbm data.h5 --labels data.h5:labels --tune --model model.h5"
        }
        "train svm" => {
            "Examples:\n  ksub train svm data.h5 --labels data.h5:labels --model model.h5"
        }
        "train rbm" => {
            "\
Examples:
  ksub train rbm data.h5 --dim 32 --model rbm.h5
  ksub transform rbm.h5 data.h5 -o features.npy"
        }
        "train bow" => {
            "\
Examples:
  ksub train bow photos/train --model scenes.h5
  ksub eval scenes.h5 photos/test
  ksub train bow VOC2007:trainval --preset paper -k 8 --model voc.h5"
        }
        "train pixels" => {
            "\
Examples:
  ksub train pixels --positive horses --negative fields --model horses.h5
  ksub predict horses.h5 new -o maps
  ksub eval horses.h5 new --labels masks"
        }
        _ => "",
    }
}
