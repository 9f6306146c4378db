//! The files that a model may name, found without parsing it. They include all that it does name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use foldhash::HashSet;

/// How much of the end of a name is compared.
const TAIL_BYTES: usize = 64;
/// The extensions of a model's neighbours that are no images.
const NOT_IMAGES: [&str; 7] = ["bin", "blend", "fbx", "glb", "gltf", "mtl", "obj"];

/// Files are known by the ends of their names, which no format escapes, in any letter case. The
/// extension is left out, since kits often come with their images converted.
#[derive(Default)]
pub(super) struct Mentions {
    images: HashSet<Vec<u8>>,
    others: HashSet<Vec<u8>>,
}

impl Mentions {
    /// Adds those of a model or a material library. One that cannot be read has none.
    pub fn read(&mut self, file: &Path) {
        let mut text = text_of(file).unwrap_or_default();
        if matches!(text[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            text.retain(|byte| *byte != 0);
        }
        for (at, _) in (text.windows(3).enumerate()).filter(|(_, it)| it[0] == b'.') {
            let (before, after) = (&text[..at], &text[at + 1..]);
            if !after[0].is_ascii_alphabetic() || !after[1].is_ascii_alphanumeric() {
                continue;
            }
            let is_extension = |known: &&str| {
                (after.get(..known.len()))
                    .is_some_and(|it| it.eq_ignore_ascii_case(known.as_bytes()))
            };
            let names = match NOT_IMAGES.iter().any(is_extension) {
                true => &mut self.others,
                false => &mut self.images,
            };
            let name = tail(before);
            // It may start with the rest of a `%20` or a `\u00e9`.
            let escape = match before[..before.len() - name.len()] {
                [.., b'%'] => 2,
                [.., b'\\'] => 5,
                _ => 0,
            };
            names.extend(name.get(escape..).map(<[u8]>::to_vec));
            names.insert(name);
        }
    }

    pub fn has_image(&self, file: &Path) -> bool {
        self.images.contains(&key(file))
    }

    pub fn has(&self, file: &Path) -> bool {
        self.has_image(file) || self.others.contains(&key(file))
    }
}

fn key(file: &Path) -> Vec<u8> {
    tail(file.file_stem().unwrap_or_default().as_encoded_bytes())
}

fn tail(name: &[u8]) -> Vec<u8> {
    let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let length = name
        .iter()
        .rev()
        .take(TAIL_BYTES)
        .take_while(is_plain)
        .count();
    name[name.len() - length..].to_ascii_lowercase()
}

/// A GLB's first chunk, or all of any other file.
fn text_of(path: &Path) -> Option<Vec<u8>> {
    let mut file = path.is_file().then(|| File::open(path).ok())??;
    let mut text = Vec::new();
    file.by_ref().take(20).read_to_end(&mut text).ok()?;
    let rest = match text.as_chunks().0 {
        [[b'g', b'l', b'T', b'F'], _, _, length, _] => u32::from_le_bytes(*length),
        _ => u32::MAX,
    };
    file.take(rest.into()).read_to_end(&mut text).ok()?;
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_however_it_is_escaped() {
        let path = std::env::temp_dir().join(format!("jarvig-mentions-{}", std::process::id()));
        let text =
            r#"["maps/Old%20Wall.PNG", "\u00e9corce.jpg", "C:\\art\\roof.001.tga", "hill.bin"]"#;
        std::fs::write(&path, text).expect("a file");
        let mut mentions = Mentions::default();
        mentions.read(&path);
        std::fs::remove_file(&path).expect("a file");
        for image in ["old wall.png", "écorce.jpg", "roof.001.png"] {
            assert!(mentions.has_image(image.as_ref()), "{image}");
        }
        assert!(mentions.has("hill.bin".as_ref()) && !mentions.has_image("hill.png".as_ref()));
        assert!(!mentions.has("all.png".as_ref()));
    }
}
