//! Declared settings as flags.

use std::marker::PhantomData;
use std::path::Path;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use ksub::Fields;
use ksub::serde_json::Value;
use ksub::settings::{Declaration, Form, Settings, spelling};

use crate::failure::{Failure, Outcome};

/// The first paragraph of a comment, as a line of help.
pub fn first_paragraph(comment: &str) -> String {
    let words = comment.split("\n\n").next().unwrap_or_default().split_whitespace();
    words.collect::<Vec<_>>().join(" ").trim_end_matches('.').into()
}

/// `command` with a flag for each setting that it lacks. The seed is a flag of all commands, and
/// `--impute` of all that read rows.
pub fn with_flags(command: Command, declared: Vec<(Declaration, Value)>) -> Command {
    declared.into_iter().fold(command, |command, (setting, default)| {
        let is_there = ["seed", "impute"].contains(&setting.name)
            || command.get_arguments().any(|arg| arg.get_id() == setting.name);
        if is_there { command } else { command.arg(flag(&setting, &default)) }
    })
}

fn flag(setting: &Declaration, default: &Value) -> Arg {
    let mut help = first_paragraph(setting.help);
    if !(default.is_null() || default.is_boolean() || setting.is_required) {
        help += &format!(" (default {})", spelling(default));
    }
    let arg = Arg::new(setting.name)
        .long(setting.name.replace('_', "-"))
        .short(setting.short)
        .aliases(setting.short.map(String::from).filter(|letter| letter != setting.name))
        .help(help)
        .help_heading(setting.heading);
    let (accepts, name) = (setting.accepts, setting.name.to_uppercase());
    let checked = move |text: &str| {
        accepts(text).map(|()| text.to_owned()).map_err(|what| format!("expected {what}"))
    };
    let valued = arg.clone().value_name(setting.placeholder.map_or(name, String::from));
    match setting.form {
        Form::Switch => arg.action(ArgAction::SetTrue),
        Form::Value => valued.value_parser(checked),
        Form::List => valued.value_parser(checked).action(ArgAction::Append),
        Form::Choice(choices) => valued.value_parser(PossibleValuesParser::new(
            choices
                .iter()
                .map(|&(name, help)| PossibleValue::new(name).help(first_paragraph(help))),
        )),
    }
}

/// The settings that were typed.
pub fn typed(declared: &[(Declaration, Value)], matches: &ArgMatches) -> Fields {
    let value = |(setting, _): &(Declaration, Value)| {
        let value = match setting.form {
            Form::Switch => matches.get_flag(setting.name).then_some(true)?.into(),
            _ => matches
                .try_get_many::<String>(setting.name)
                .ok()??
                .cloned()
                .collect::<Vec<_>>()
                .join(",")
                .into(),
        };
        Some((setting.name.to_owned(), value))
    };
    declared.iter().filter_map(value).collect()
}

/// The `settings` of the summary in `file`, or all of its object if it has none.
pub fn stored(file: &Path) -> Outcome<Fields> {
    let refuse = |problem: String| {
        Failure::usage(format!(
            "{}: {problem}; --settings takes what --json printed",
            file.display()
        ))
    };
    let text = std::fs::read_to_string(file).map_err(|error| refuse(error.to_string()))?;
    let all: Fields = ksub::serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| refuse(format!("it is no JSON object: {error}")))?;
    Ok(all.get("settings").and_then(Value::as_object).cloned().unwrap_or(all))
}

/// The flags of one struct of settings.
pub struct Given<S>(pub Fields, PhantomData<S>);

impl<S: Settings> Args for Given<S> {
    fn augment_args(command: Command) -> Command {
        with_flags(command, S::declarations())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Settings> FromArgMatches for Given<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(typed(&S::declarations(), matches), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}
