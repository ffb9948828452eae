//! A method's settings, declared once. The declaration gives the struct, its defaults and its
//! setters, and lets the command, Python, `--tune` and the stored forms reach each setting by name.

use serde_json::Value;

use super::value::{Form, Setting, spelling};
use crate::{Error, Result};

/// Named settings or figures, in the order in which they are shown.
pub type Fields = serde_json::Map<String, Value>;

/// The entries of a struct or a JSON object, without those that have no value.
pub fn fields(value: impl serde::Serialize) -> Fields {
    // Through text, an f32 keeps its short spelling: 0.1, not 0.10000000149.
    let parsed =
        serde_json::to_string(&value).and_then(|text| serde_json::from_str::<Fields>(&text));
    parsed.into_iter().flatten().filter(|(_, value)| !value.is_null()).collect()
}

/// What is declared of one setting.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// Its key in JSON and its parameter in Python; with `-` for `_`, its flag.
    pub name: &'static str,
    /// Its comment.
    pub help: &'static str,
    /// The heading that it is listed under.
    pub heading: &'static str,
    /// How it is given.
    pub form: Form,
    /// What stands for its value in the help.
    pub placeholder: Option<&'static str>,
    /// The letter of its short flag.
    pub short: Option<char>,
    /// Whether a model's weights depend on it, so that a start from that model cannot change it.
    pub is_fixed: bool,
    /// Whether only an earlier model can stand in for it.
    pub is_required: bool,
    /// Says what was expected, unless the text is a value of its type.
    pub accepts: fn(&str) -> Result<(), String>,
}

impl Declaration {
    /// A setting of type `T`.
    pub fn of<T: Setting>(name: &'static str, help: &'static str, heading: &'static str) -> Self {
        let (form, accepts) = (T::form(), |text: &str| T::parse(text).map(drop));
        let (placeholder, short) = (None, None);
        Self {
            name,
            help,
            heading,
            form,
            placeholder,
            short,
            is_fixed: false,
            is_required: false,
            accepts,
        }
    }

    /// Names it otherwise than its field.
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Sets [`placeholder`](Self::placeholder).
    pub fn value(self, placeholder: &'static str) -> Self {
        Self { placeholder: Some(placeholder), ..self }
    }

    /// Sets [`short`](Self::short).
    pub fn short(self, letter: char) -> Self {
        Self { short: Some(letter), ..self }
    }

    /// Sets [`is_fixed`](Self::is_fixed).
    pub fn fixed(self) -> Self {
        Self { is_fixed: true, ..self }
    }

    /// The number of clusters: `-k`, fixed and required.
    pub fn clusters(self) -> Self {
        Self { is_required: true, ..self.short('k').fixed() }
    }

    /// Its flag, as it is usually typed.
    pub fn flag(&self) -> String {
        if self.name == "k" { "-k".into() } else { format!("--{}", self.name.replace('_', "-")) }
    }
}

/// A setting's place in its struct.
pub trait Slot {
    /// Takes the value that `text` spells, or says what was expected.
    fn assign(&mut self, text: &str) -> Result<(), String>;

    /// Its value; null if it is left to the data.
    fn value(&self) -> Value;
}

impl<T: Setting> Slot for T {
    fn assign(&mut self, text: &str) -> Result<(), String> {
        T::parse(text).map(|value| *self = value)
    }

    fn value(&self) -> Value {
        self.to_json()
    }
}

/// A struct that [`settings!`](crate::settings) declared.
pub trait Settings: Clone + Default {
    /// The struct's comment, whose first paragraph says what the method does.
    const ABOUT: &str;

    /// Shows `visitor` each setting, in order.
    fn visit(&mut self, visitor: &mut dyn FnMut(Declaration, &mut dyn Slot));

    /// Each setting, with its default.
    fn declarations() -> Vec<(Declaration, Value)> {
        let mut all = Vec::new();
        Self::default().visit(&mut |declaration, slot| all.push((declaration, slot.value())));
        all
    }

    /// The settings that have a value.
    fn to_fields(&self) -> Fields {
        let mut fields = Fields::new();
        self.clone().visit(&mut |declaration, slot| {
            fields.insert(declaration.name.into(), slot.value());
        });
        fields.retain(|_, value| !value.is_null());
        fields
    }

    /// These settings, but for those that `given` has a value for. Other names are passed over.
    fn with_fields(mut self, given: &Fields) -> Result<Self> {
        let mut outcome = Ok(());
        self.visit(&mut |declaration, slot| {
            let text = given.get(declaration.name).filter(|value| !value.is_null()).map(spelling);
            if let Some(text) = text
                && let Err(expected) = slot.assign(&text)
            {
                let problem = format!("'{text}' for '{}': expected {expected}", declaration.flag());
                outcome = Err(Error::setting("invalid value", problem));
            }
        });
        outcome.map(|()| self)
    }

    /// The defaults, but for what is `given`.
    fn from_fields(given: &Fields) -> Result<Self> {
        Self::default().with_fields(given)
    }
}

/// Declares a struct of [`Settings`].
///
/// - A field with a default keeps its type. One without is an `Option`, left to the data.
/// - Each field gets a setter, as visible as the field is declared. Its comment is also its help.
/// - After `=>` come calls on its [`Declaration`].
/// - `including` adds the settings of other such structs: all, or those that are listed.
/// - `state` adds fields that are no settings, such as an earlier model.
#[macro_export]
macro_rules! settings {
    (
        $(#[doc = $about:literal])+ $(#[derive($($derived:ident),+)])?
        pub struct $name:ident: $heading:literal {
            $($(#[doc = $doc:literal])+ $setter:vis $field:ident: $type:ty $(= $default:expr)?
                $(=> $($call:ident($($argument:expr)?)).+)?,)*
        }
        $(including { $($part:ident: $part_type:ty $(= [$($only:literal),+ $(,)?])?,)+ })?
        $(state { $($state:ident: $state_type:ty,)+ })?
    ) => {
        $(#[doc = $about])+
        #[derive(Clone, Debug $($(, $derived)+)?)]
        pub struct $name {
            $(pub(crate) $field: $crate::settings!(@type $type $(, $default)?),)*
            $($(pub(crate) $part: $part_type,)+)?
            $($(pub(crate) $state: $state_type,)+)?
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    $($field: $crate::settings!(@value $($default)?),)*
                    $($($part: Default::default(),)+)?
                    $($($state: Default::default(),)+)?
                }
            }
        }

        #[allow(dead_code, clippy::wrong_self_convention, reason = "a private setter may go unused")]
        impl $name {
            $(
                $(#[doc = $doc])+
                $(#[doc = concat!("\nThe default is `", stringify!($default), "`.")])?
                $setter fn $field(mut self, $field: $type) -> Self {
                    self.$field = $field.into();
                    self
                }
            )*
        }

        impl $crate::Settings for $name {
            const ABOUT: &str = concat!($($about, "\n"),+);

            fn visit(&mut self, visitor: &mut dyn FnMut($crate::Declaration, &mut dyn $crate::Slot)) {
                $(
                    let declaration = $crate::Declaration::of::<$crate::settings!(@type $type $(, $default)?)>(
                        stringify!($field),
                        concat!($($doc, "\n"),+),
                        $heading,
                    );
                    visitor(declaration $($(.$call($($argument)?))+)?, &mut self.$field);
                )*
                $($(self.$part.visit(&mut |declaration, slot| {
                    $(if ![$($only),+].contains(&declaration.name) { return; })?
                    visitor(declaration, slot)
                });)+)?
            }
        }

        $crate::serde_as_fields!($name);
    };
    (@type $type:ty) => { Option<$type> };
    (@type $type:ty, $default:expr) => { $type };
    (@value) => { None };
    (@value $default:expr) => { $default };
}

/// Lets serde see settings as the object that `--json` prints.
#[macro_export]
macro_rules! serde_as_fields {
    ($type:ty) => {
        const _: () = {
            use $crate::serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
            use $crate::{Fields, Settings};

            impl Serialize for $type {
                fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                    self.to_fields().serialize(to)
                }
            }

            impl<'de> Deserialize<'de> for $type {
                fn deserialize<D: Deserializer<'de>>(
                    from: D,
                ) -> std::result::Result<Self, D::Error> {
                    Self::from_fields(&Fields::deserialize(from)?).map_err(Error::custom)
                }
            }
        };
    };
}

/// Replaces each named field of a recipe for which the settings have a value.
#[macro_export]
macro_rules! overlay {
    ($settings:ident => $recipe:ident: $($field:ident),*) => {
        $($recipe.$field = $settings.$field.clone().unwrap_or($recipe.$field);)*
    };
}
