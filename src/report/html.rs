//! Pages that are one file and work offline.

use anyhow::Result;
use minijinja::{Environment, Value};

const LAYOUT: &str = include_str!("../../templates/report/layout.html");
const STYLE: &str = include_str!("../../templates/report/layout.css");

/// Renders a template that extends `layout.html`, with the blocks `title`, `style` and `body`. Values are escaped.
pub fn page(template: &str, context: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.add_template("layout.html", LAYOUT)?;
    environment.add_global("layout_style", Value::from_safe_string(STYLE.to_owned()));
    environment.add_global("version", env!("CARGO_PKG_VERSION"));
    Ok(environment.render_named_str("page.html", template, context)?)
}
