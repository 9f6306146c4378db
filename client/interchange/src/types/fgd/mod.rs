//! The entity definitions of TrenchBroom and Hammer, as custom types.

mod fields;
mod tokens;

use std::path::Path;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use jarvig_protocol::{TypeInfo, decode_text_lossy, limits};
use serde_json::{Value, json};

use self::fields::{identifier, read_property, shortened};
use self::tokens::{Token, Tokens};
use crate::file::check_encoding;
use crate::report::{At, Result, Warnings, quoted, refuse};

/// Quake's scale, at which a player is 1.75 m tall.
const UNITS_PER_METRE: f64 = 32.0;
const MOST_FILES: usize = 64;
/// Over all classes, those that they inherit included.
const MOST_FIELDS: usize = 200_000;

/// Gives the bytes of a file that `@include` names, which lies beside the first or below.
type Include<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>>;

#[derive(Clone, Default)]
struct Class {
    color: Option<String>,
    size: Option<[f64; 3]>,
    fields: Vec<Rc<Value>>,
}

#[derive(Default)]
struct Reader {
    /// By name, in lower case.
    classes: HashMap<String, Class>,
    definitions: Vec<Value>,
    files: HashSet<String>,
    field_count: usize,
    warnings: Warnings,
}

/// A definition for each class but the base classes, and warnings.
pub fn parse_fgd(bytes: &[u8], include: Include<'_>) -> Result<(Vec<Value>, Vec<String>)> {
    let mut reader = Reader::default();
    reader.file(bytes, include)?;
    if reader.definitions.is_empty() {
        refuse!("it defines no entity class");
    }
    Ok((reader.definitions, reader.warnings.into_lines()))
}

impl Reader {
    fn file(&mut self, bytes: &[u8], include: Include<'_>) -> Result<()> {
        let (text, _) = decode_text_lossy(bytes);
        check_encoding(&text)?;
        let mut tokens = Tokens::new(&text);
        while tokens.peek()? != Token::End {
            tokens.expect('@')?;
            let directive = tokens.name("a word such as PointClass")?.to_lowercase();
            if directive == "include" {
                self.include(tokens.name("a file's name")?, include)?;
            } else if directive.ends_with("class") {
                self.class(&mut tokens, directive == "baseclass")?;
            } else {
                // Such as @mapsize, which concerns another editor.
                while !matches!(tokens.peek()?, Token::Sign('@') | Token::End) {
                    tokens.next()?;
                }
            }
        }
        Ok(())
    }

    fn include(&mut self, name: &str, include: Include<'_>) -> Result<()> {
        let (name, place) = (
            name.replace('\\', "/"),
            format!("@include {}", quoted(name)),
        );
        let is_below = (Path::new(&name).components()).all(|part| {
            matches!(
                part,
                std::path::Component::Normal(_) | std::path::Component::CurDir
            )
        });
        if !is_below || !name.to_lowercase().ends_with(".fgd") {
            refuse!("{place}: only .fgd files in the same folder or below are read");
        }
        if !self.files.insert(name.clone()) {
            return Ok(());
        }
        if self.files.len() > MOST_FILES {
            refuse!("{place}: the limit is {MOST_FILES} files");
        }
        include(&name)
            .and_then(|bytes| self.file(&bytes, include))
            .at(place)
    }

    fn class(&mut self, tokens: &mut Tokens<'_>, is_base: bool) -> Result<()> {
        let mut class = Class::default();
        while !tokens.eat('=')? {
            let key = tokens.name("=")?.to_lowercase();
            let words = if tokens.eat('(')? {
                tokens.until_closed()?
            } else {
                Vec::new()
            };
            self.attribute(&mut class, &key, &words, tokens.line)?;
        }
        let name = tokens.name("the name of the class")?;
        let description = tokens.columns()?.pop().unwrap_or_default();
        if tokens.eat('[')? {
            while !tokens.eat(']')? {
                for field in read_property(tokens, &mut self.warnings)? {
                    self.add_field(&mut class, field.into(), tokens.line)?;
                }
            }
        }
        if !is_base {
            self.define(name, &description, &class)?;
        }
        self.classes.insert(name.to_lowercase(), class);
        Ok(())
    }

    fn attribute(
        &mut self,
        class: &mut Class,
        key: &str,
        words: &[&str],
        line: usize,
    ) -> Result<()> {
        let numbers: Vec<f64> = words.iter().filter_map(|word| word.parse().ok()).collect();
        match (key, &numbers[..]) {
            ("base", _) => {
                for name in words {
                    let Some(base) = self.classes.get(&name.to_lowercase()).cloned() else {
                        let cause =
                            format!("the base class {} is not defined before it", quoted(name));
                        self.warnings.add(format!("line {line}"), cause);
                        continue;
                    };
                    class.color = class.color.take().or(base.color);
                    class.size = class.size.or(base.size);
                    (base.fields.into_iter())
                        .try_for_each(|field| self.add_field(class, field, line))?;
                }
            }
            ("color", &[r, g, b]) => {
                let full = if r.max(g).max(b) <= 1.0 { 255.0 } else { 1.0 };
                let [r, g, b] = [r, g, b].map(|x| (x * full).round() as u8);
                class.color = Some(format!("#{r:02x}{g:02x}{b:02x}"));
            }
            // Its Z is up.
            ("size", &[x, y, z]) => class.size = metres([x, z, y]),
            ("size", &[x, y, z, to_x, to_y, to_z]) => {
                class.size = metres([to_x - x, to_z - z, to_y - y])
            }
            _ => {}
        }
        Ok(())
    }

    /// A later field takes the place of one with its name.
    fn add_field(&mut self, class: &mut Class, field: Rc<Value>, line: usize) -> Result<()> {
        let name = |field: &Value| field["name"].as_str().unwrap_or_default().to_lowercase();
        let wanted = name(&field);
        match class.fields.iter_mut().find(|other| name(other) == wanted) {
            Some(other) => *other = field,
            None => class.fields.push(field),
        }
        self.field_count += 1;
        if class.fields.len() > limits::FIELDS || self.field_count > MOST_FIELDS {
            refuse!(
                "line {line}: the limit is {} fields in a class, and {MOST_FIELDS} in all",
                limits::FIELDS
            );
        }
        Ok(())
    }

    fn define(&mut self, given: &str, description: &str, class: &Class) -> Result<()> {
        let mut name = identifier(given);
        if TypeInfo::is_name_reserved(&name) {
            name += "_entity";
            self.warnings.add(
                quoted(given),
                format!("the name belongs to JARVIG, so the type is {name}"),
            );
        }
        let definition = json!({
            "name": name,
            "description": shortened(description, limits::DESCRIPTION_BYTES),
            "color": class.color,
            "size": class.size,
            "fields": class.fields.iter().map(|field| Value::clone(field)).collect::<Value>(),
        });
        let is_same = |other: &&mut Value| {
            other["name"]
                .as_str()
                .is_some_and(|other| other.eq_ignore_ascii_case(&name))
        };
        match self.definitions.iter_mut().find(is_same) {
            Some(earlier) => *earlier = definition,
            None => self.definitions.push(definition),
        }
        if self.definitions.len() > limits::TYPES {
            refuse!("the limit is {} types", limits::TYPES);
        }
        Ok(())
    }
}

fn metres(units: [f64; 3]) -> Option<[f64; 3]> {
    let size = units.map(|side| side.abs() / UNITS_PER_METRE);
    size.iter()
        .all(|side| (1e-3..=1e6).contains(side))
        .then_some(size)
}
