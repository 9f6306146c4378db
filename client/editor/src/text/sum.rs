//! The arithmetic that a number field takes: `4*2`, `(1+2)/4`.

/// Brackets and signs may nest this deep.
const DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operator {
    /// Takes one off the start of a text.
    pub fn split_off(text: &str) -> Option<(Self, &str)> {
        let mut letters = text.trim_start().chars();
        let operator = match letters.next()? {
            '+' => Self::Add,
            '-' | '−' => Self::Subtract,
            '*' | '×' => Self::Multiply,
            '/' | '÷' => Self::Divide,
            _ => return None,
        };
        Some((operator, letters.as_str()))
    }

    /// `None` if the result is not finite.
    pub fn apply(self, left: f64, right: f64) -> Option<f64> {
        let result = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        };
        result.is_finite().then_some(result)
    }
}

pub fn evaluate(mut text: &str) -> Option<f64> {
    let value = sum(&mut text, DEPTH)?;
    text.trim().is_empty().then_some(value)
}

type Reader = fn(&mut &str, usize) -> Option<f64>;

fn sum(rest: &mut &str, depth: usize) -> Option<f64> {
    chain(rest, depth, [Operator::Add, Operator::Subtract], product)
}

fn product(rest: &mut &str, depth: usize) -> Option<f64> {
    chain(rest, depth, [Operator::Multiply, Operator::Divide], factor)
}

/// Operands with these operators between them, from left to right.
fn chain(rest: &mut &str, depth: usize, operators: [Operator; 2], operand: Reader) -> Option<f64> {
    let mut value = operand(rest, depth)?;
    while let Some((operator, after)) = Operator::split_off(rest)
        && operators.contains(&operator)
    {
        *rest = after;
        value = operator.apply(value, operand(rest, depth)?)?;
    }
    Some(value)
}

fn factor(rest: &mut &str, depth: usize) -> Option<f64> {
    let depth = depth.checked_sub(1)?;
    *rest = rest.trim_start();
    if let Some((sign @ (Operator::Add | Operator::Subtract), after)) = Operator::split_off(rest) {
        *rest = after;
        return sign.apply(0.0, factor(rest, depth)?);
    }
    let Some(inside) = rest.strip_prefix('(') else {
        return number(rest);
    };
    *rest = inside;
    let value = sum(rest, depth)?;
    *rest = rest.trim_start().strip_prefix(')')?;
    Some(value)
}

/// A comma is a decimal point.
fn number(rest: &mut &str) -> Option<f64> {
    let mut before = ' ';
    let ends = |letter: char| {
        let is_in_exponent = matches!(std::mem::replace(&mut before, letter), 'e' | 'E');
        match letter {
            '+' | '-' | '−' => !is_in_exponent,
            _ => !matches!(letter, '0'..='9' | '.' | ',' | 'e' | 'E'),
        }
    };
    let (digits, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
    *rest = after;
    let number: f64 = digits.replace(',', ".").replace('−', "-").parse().ok()?;
    number.is_finite().then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_come_before_sums_and_each_goes_from_left_to_right() {
        for (text, value) in [
            ("4*2", 8.0),
            ("1 + 2 * 3", 7.0),
            ("(1+2)*3", 9.0),
            ("8/2/2", 2.0),
            ("8-2-2", 4.0),
            ("1/2", 0.5),
            ("2*-3", -6.0),
            ("-(1,5 − 2)", 0.5),
            ("1e-1*10-1", 0.0),
            ("3×4÷2", 6.0),
        ] {
            assert_eq!(evaluate(text), Some(value), "{text}");
        }
    }

    #[test]
    fn what_is_no_finite_number_has_no_value() {
        let deep = ["(", "-"].map(|opening| opening.repeat(100_000) + "1");
        let plain = [
            "1/0", "1/(1/0)", "2*", "(1", "1)", "1 2", "*2", "()", "1e308*10",
        ];
        for text in plain.into_iter().chain(deep.iter().map(String::as_str)) {
            assert_eq!(evaluate(text), None, "{text:.20}");
        }
    }

    #[test]
    fn any_text_gives_a_finite_number_or_none() {
        let letters = Vec::from_iter("0129.,eE+-−*/×() 灯".chars());
        let (mut random, mut read) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let length = random.usize(..10);
            let text = String::from_iter((0..length).filter_map(|_| random.choice(&letters)));
            if let Some(value) = evaluate(&text) {
                assert!(value.is_finite(), "{text}");
                assert_eq!(evaluate(&format!("({text})*1")), Some(value), "{text}");
                read += 1;
            }
        }
        assert!(read > 1000);
    }
}
