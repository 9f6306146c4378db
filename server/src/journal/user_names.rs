//! Users' names, which history shows as authors, so that none may pass for another.

use jarvig_protocol::ErrorKind::InvalidValue;
use jarvig_protocol::{Refusal, printable};
use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

/// Some scripts and emoji are spelt with these between their own characters.
const JOINERS: [char; 3] = ['\u{200c}', '\u{200d}', '\u{fe0f}'];
/// It shows as a space, and Unicode classes it as a symbol.
const BLANK_BRAILLE: char = '\u{2800}';

pub(crate) fn check_user_name(name: &str) -> Result<(), Refusal> {
    if name.trim() != name || printable(name) != name {
        let message = "a user's name has no control characters, and no space at either end";
        return Err(InvalidValue.because(message));
    }
    let mut before = ' ';
    for c in name.chars() {
        let is_invisible =
            c == BLANK_BRAILLE || skeleton(c.encode_utf8(&mut [0; 4])).next().is_none();
        if is_invisible && (before.is_ascii() || !JOINERS.contains(&c)) {
            let code = u32::from(c);
            let message = format!("a user's name cannot have the invisible character U+{code:04X}");
            return Err(InvalidValue.because(message));
        }
        before = c;
    }
    Ok(())
}

/// Two names look alike if they share one of these: their skeletons (Unicode's TR 39) without case.
/// Case is dropped before for one and after for the other, since "I" passes for both "i" and "l".
pub(crate) fn looks(name: &str) -> [String; 2] {
    let name: String = name.nfkc().collect();
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    let look = |text: &str| skeleton(&text.to_lowercase()).collect::<String>();
    [look(&name), look(&skeleton(&name).collect::<String>())]
}

pub(crate) fn look_alike(a: &str, b: &str) -> bool {
    let b = looks(b);
    looks(a).iter().any(|look| b.contains(look))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_read_the_same_look_alike() {
        for fake in [
            "Admin",
            "ADMIN",
            "\u{430}dmin",
            "ａｄｍｉｎ",
            "adrnin",
            "\u{391}DMIN",
            "ad\u{200d}min",
        ] {
            assert!(look_alike(fake, "admin"), "{fake}");
        }
        for (a, b) in [
            ("user-I", "user-1"),
            ("caf\u{e9}", "cafe\u{301}"),
            ("a  b", "a\u{a0}b"),
        ] {
            assert!(look_alike(a, b), "{a}");
        }
        for (a, b) in [
            ("user-1", "user-2"),
            ("admin2", "admin"),
            ("café", "cafe"),
            ("灯", "燈"),
        ] {
            assert!(!look_alike(a, b), "{a}");
        }
    }

    #[test]
    fn invisible_characters_are_refused_but_for_the_joiners_that_scripts_need() {
        for bad in [
            "us\u{200b}er",
            "us\u{200d}er",
            "user\u{feff}",
            "\u{3164}",
            "us\u{ad}er",
            "user\u{2800}",
        ] {
            assert!(check_user_name(bad).is_err(), "{bad:?}");
        }
        for good in [
            "user 1",
            "灯",
            "\u{645}\u{6cc}\u{200c}\u{631}",
            "\u{2764}\u{fe0f}",
        ] {
            assert_eq!(check_user_name(good), Ok(()));
        }
    }
}
