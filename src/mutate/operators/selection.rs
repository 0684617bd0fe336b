//! `--operators` and `--exclude-operators`.

use anyhow::{Result, bail};

use super::{ALL, Operator, Set};

/// The operators to apply, in the order of [`ALL`].
pub struct Selection(Vec<Selected>);

#[derive(Clone, Copy)]
pub struct Selected {
    pub operator: &'static Operator,
    /// Whether to make the variants that others subsume.
    pub exhaustive: bool,
}

impl Selection {
    /// Each name is a code or a set. With none included, the `default` set is.
    pub fn new(included: &[String], excluded: &[String]) -> Result<Self> {
        let default = ["default".to_owned()];
        let included = if included.is_empty() { &default } else { included };
        included.iter().chain(excluded).try_for_each(|name| check_name(name))?;
        let select = |operator: &'static Operator| {
            let mut names = included.iter().filter(|name| operator.is_named(name)).peekable();
            names.peek().filter(|_| !excluded.iter().any(|name| operator.is_named(name)))?;
            let exhaustive = names.any(|name| !name.trim().eq_ignore_ascii_case("default"));
            Some(Selected { operator, exhaustive })
        };
        Ok(Self(ALL.iter().filter_map(select).collect()))
    }

    pub fn iter(&self) -> impl Iterator<Item = Selected> {
        self.0.iter().copied()
    }
}

impl Operator {
    /// Whether a code or a set's name, in any case, covers this operator.
    pub fn is_named(&self, name: &str) -> bool {
        match name.trim().to_lowercase().as_str() {
            "all" => true,
            "default" => self.sets.contains(&Set::Default),
            "musc" => self.sets.contains(&Set::Musc),
            code => self.code.eq_ignore_ascii_case(code),
        }
    }
}

/// Fails unless the name is a code or a set.
pub fn check_name(name: &str) -> Result<()> {
    if !ALL.iter().any(|operator| operator.is_named(name)) {
        let mut codes: Vec<_> = ALL.iter().map(|operator| operator.code).collect();
        codes.sort_unstable();
        bail!(
            "no operator is named `{name}`; the sets are default, musc and all, and the codes are {}",
            codes.join(", ")
        );
    }
    Ok(())
}
