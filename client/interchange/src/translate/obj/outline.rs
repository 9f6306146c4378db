//! All of an OBJ file but its numbers. ufbx would cut names at a `#`, keep one `mtllib`, and tell no
//! smoothing group from another.

use foldhash::HashMap;
use jarvig_protocol::limits;

use super::lines::{name, statement, words};
use crate::report::{Result, quoted, refuse};
use crate::translate::Builder;

/// Faces that follow each other in the file, and belong together.
pub struct Run {
    pub node: usize,
    pub material: Option<usize>,
    pub smoothing: u32,
    pub faces: usize,
}

#[derive(Default)]
pub struct Outline<'a> {
    /// The name of each: the objects, or if there are not several, the groups.
    pub nodes: Vec<Option<&'a str>>,
    pub materials: Vec<&'a str>,
    /// What follows each `mtllib`.
    pub libraries: Vec<&'a str>,
    pub runs: Vec<Run>,
}

/// What the statements so far say of the next face.
#[derive(Clone, Copy, Default, PartialEq)]
struct State<'a> {
    /// With its line, as two objects may have one name.
    object: Option<(usize, &'a str)>,
    group: Option<&'a str>,
    material: Option<&'a str>,
    smoothing: u32,
}

impl<'a> Outline<'a> {
    pub fn read(text: &'a str, builder: &mut Builder<'_>) -> Result<Self> {
        check_last_line(text)?;
        let (mut state, mut runs) = (State::default(), Vec::<(State<'_>, usize)>::new());
        let (mut outline, mut has_vertices, mut is_changed) = (Self::default(), false, true);
        let (mut omissions, mut unused_from) = (Vec::new(), None);
        for (number, line) in (1..).zip(text.lines()) {
            let (keyword, rest) = statement(line);
            let given = || Some(name(rest)).filter(|it| !it.is_empty());
            let mut omit = |cause: String| {
                if omissions.len() < 16 && !omissions.iter().any(|(_, known)| *known == cause) {
                    omissions.push((number, cause));
                }
            };
            match keyword {
                "v" => (has_vertices, unused_from) = (true, unused_from.or(Some(number))),
                "vt" | "vn" | "" | "\0" => {}
                "f" if words(rest).nth(2).is_some() => {
                    if std::mem::take(&mut is_changed)
                        && runs.last().is_none_or(|run| run.0 != state)
                    {
                        builder.budget.unpack(size_of::<(State<'_>, Run)>())?;
                        runs.push((state, 0));
                    }
                    runs.iter_mut().rev().take(1).for_each(|run| run.1 += 1);
                }
                "o" => state.object = given().map(|it| (number, it)),
                "g" => {
                    state.group = given().filter(|it| !["default", "off", "(null)"].contains(it))
                }
                "usemtl" => state.material = given().filter(|it| *it != "(null)"),
                "s" => state.smoothing = name(rest).parse().unwrap_or(u32::from(rest == "on")),
                "mtllib" => outline.libraries.extend(given()),
                "f" | "l" | "p" => omit("points and lines are skipped".into()),
                "vp" | "cstype" | "deg" | "curv" | "curv2" | "surf" | "parm" | "trim" | "hole"
                | "end" => {
                    omit("free-form curves and surfaces are left out".into());
                }
                _ if keyword.starts_with('#') => {}
                _ => omit(format!("the statement {} is ignored", quoted(keyword))),
            }
            unused_from = unused_from.filter(|_| !matches!(keyword, "f" | "l" | "p"));
            is_changed |= matches!(keyword, "o" | "g" | "usemtl" | "s");
        }
        match (runs.is_empty(), has_vertices) {
            (false, true) => {}
            (false, false) => refuse!("it has faces but no vertices"),
            (true, true) => refuse!(
                "it has vertices but no faces: it is cut off, or holds only points or curves"
            ),
            (true, false) => refuse!("it holds no vertices and no faces"),
        }
        let cause = "no face follows the last vertices, so the file may be cut off";
        omissions.extend(unused_from.map(|line| (line, cause.into())));
        for (line, cause) in omissions {
            builder.warn(format_args!("line {line}"), cause);
        }
        outline.number(&runs)?;
        Ok(outline)
    }

    /// Gives each run the numbers of its node and its material.
    fn number(&mut self, runs: &[(State<'a>, usize)]) -> Result<()> {
        let differ = |a: &State<'_>, b: &State<'_>| (a.object != b.object, a.group != b.group);
        let pairs = runs.windows(2).map(|pair| differ(&pair[0].0, &pair[1].0));
        let (objects, groups) = pairs.fold((false, false), |a, b| (a.0 | b.0, a.1 | b.1));
        let (mut nodes, mut materials) = (HashMap::default(), HashMap::default());
        for &(state, faces) in runs {
            let group = state.group.map(|name| (0, name));
            let key = if groups && !objects {
                group.or(state.object)
            } else {
                state.object.or(group)
            };
            let node = *nodes.entry(key).or_insert_with(|| {
                self.nodes.push(key.map(|(_, name)| name));
                self.nodes.len() - 1
            });
            let material = state.material.map(|name| {
                *materials.entry(name).or_insert_with(|| {
                    self.materials.push(name);
                    self.materials.len() - 1
                })
            });
            if self.nodes.len() + self.materials.len() > limits::ASSETS {
                refuse!(limit: "it has more than the limit of {} objects and materials", limits::ASSETS);
            }
            let smoothing = state.smoothing;
            self.runs.push(Run {
                node,
                material,
                smoothing,
                faces,
            });
        }
        Ok(())
    }
}

/// OBJ marks no end, so a cut shows only where it leaves half a statement, or vertices that no face
/// follows.
fn check_last_line(text: &str) -> Result<()> {
    let last = text.rsplit('\n').next().unwrap_or_default();
    let (keyword, rest) = statement(last.trim_end_matches('\0'));
    let form = |corner: &str| (corner.matches('/').count(), corner.ends_with(['/', '-']));
    let corners = words(rest).map(form);
    let is_cut = match keyword {
        "v" | "vn" => corners.count() < 3,
        "vt" => corners.count() == 0,
        "f" => corners.clone().count() < 3 || corners.clone().last() != corners.clone().next(),
        _ => false,
    };
    if is_cut {
        refuse!("it is cut off within line {}", text.lines().count());
    }
    Ok(())
}
