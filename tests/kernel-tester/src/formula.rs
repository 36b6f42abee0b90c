//! The C-like formulas that give a test's inputs and expected outputs.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use crate::number::{Number, Scalar, hash};

#[derive(Clone, Debug)]
pub enum Formula {
    Literal(Number),
    /// A name, with what follows it in brackets of either kind.
    Name(String, Vec<Formula>),
    Binary(&'static str, Box<[Formula; 2]>),
    Choice(Box<[Formula; 3]>),
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// The unread part of a directive.
pub struct Parser<'a>(pub &'a str);

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        let text = self.0.trim_start();
        let is_number = text.starts_with(|c: char| c.is_ascii_digit());
        let is_decimal = is_number && !text.starts_with("0x");
        let ends_word = |&(at, c): &(usize, char)| {
            let in_exponent = is_decimal && c == '-' && text[..at].ends_with('e');
            !(c.is_ascii_alphanumeric() || c == '_' || (is_number && c == '.') || in_exponent)
        };
        let pairs = ["||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "->"];
        match text.char_indices().find(ends_word) {
            None => text,
            Some((0, _)) if pairs.iter().any(|pair| text.starts_with(pair)) => &text[..2],
            Some((0, first)) => &text[..first.len_utf8()],
            Some((end, _)) => &text[..end],
        }
    }

    pub fn token(&mut self) -> &'a str {
        let token = self.peek();
        self.0 = &self.0.trim_start()[token.len()..];
        token
    }

    pub fn take(&mut self, token: &str) -> bool {
        self.peek() == token && self.token() == token
    }

    /// An empty token stands for the end.
    pub fn expect(&mut self, token: &str) -> Result<()> {
        let wanted = if token.is_empty() { "the end" } else { token };
        ensure!(self.take(token), "expected {wanted} before `{}`", self.peek());
        Ok(())
    }

    pub fn list(&mut self) -> Result<Vec<Formula>> {
        let mut formulas = vec![self.formula()?];
        while self.take(",") {
            formulas.push(self.formula()?);
        }
        Ok(formulas)
    }

    pub fn formula(&mut self) -> Result<Formula> {
        let first = self.binary(0)?;
        if !self.take("?") {
            return Ok(first);
        }
        let second = self.formula()?;
        self.expect(":")?;
        Ok(Formula::Choice(Box::new([first, second, self.formula()?])))
    }

    fn binary(&mut self, loosest: usize) -> Result<Formula> {
        let mut left = self.operand()?;
        loop {
            let next = self.peek();
            let Some((level, operator)) = (loosest..OPERATORS.len()).find_map(|level| {
                Some((level, *OPERATORS[level].iter().find(|&&operator| operator == next)?))
            }) else {
                return Ok(left);
            };
            self.token();
            left = Formula::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
    }

    fn operand(&mut self) -> Result<Formula> {
        let token = self.token();
        let mut unary = |operator, constant| {
            let constant = Formula::Literal(Number::Integer(constant));
            Ok(Formula::Binary(operator, Box::new([self.operand()?, constant])))
        };
        match token {
            "-" => unary("*", -1),
            "~" => unary("^", -1),
            "!" => unary("==", 0),
            "(" => {
                let inner = self.formula()?;
                self.expect(")")?;
                Ok(inner)
            }
            _ if let Some(digits) = token.strip_prefix("0x") => {
                Ok(Formula::Literal(Number::Integer(i128::from_str_radix(digits, 16)?)))
            }
            _ if let Ok(value) = token.parse() => Ok(Formula::Literal(Number::Integer(value))),
            _ if let Ok(value) = token.parse() => Ok(Formula::Literal(Number::Real(value))),
            _ if token.starts_with(char::is_alphabetic) => {
                let mut arguments = Vec::new();
                for (open, close) in [("(", ")"), ("[", "]")] {
                    if self.take(open) {
                        arguments = self.list()?;
                        self.expect(close)?;
                    }
                }
                Ok(Formula::Name(token.to_owned(), arguments))
            }
            _ => bail!("expected a value before `{token}`"),
        }
    }
}

pub enum Definition {
    Values(Vec<Number>),
    Function { parameters: Vec<String>, body: Formula },
}

#[derive(Default)]
pub struct Scope(pub HashMap<String, Definition>);

type Bindings<'a> = [(&'a str, Number)];

impl Scope {
    /// The value of a formula for the element `index`.
    pub fn evaluate(&self, formula: &Formula, index: usize) -> Result<Number> {
        self.value(formula, &[("i", index.into())])
    }

    fn value(&self, formula: &Formula, bound: &Bindings) -> Result<Number> {
        match formula {
            Formula::Literal(value) => Ok(*value),
            Formula::Choice(parts) => self
                .value(&parts[if self.value(&parts[0], bound)?.is_true() { 1 } else { 2 }], bound),
            Formula::Binary(operator, sides) => match (*operator, self.value(&sides[0], bound)?) {
                ("&&", left) if !left.is_true() => Ok(false.into()),
                ("||", left) if left.is_true() => Ok(true.into()),
                ("&&" | "||", _) => Ok(self.value(&sides[1], bound)?.is_true().into()),
                (_, left) => apply(operator, left, self.value(&sides[1], bound)?)
                    .with_context(|| format!("`{operator}` has no result for its operands")),
            },
            Formula::Name(name, arguments) => match (name.as_str(), &arguments[..]) {
                ("sum", [Formula::Name(counter, _), from, to, term]) => {
                    let range =
                        self.value(from, bound)?.integer()..self.value(to, bound)?.integer();
                    range.into_iter().try_fold(Number::Integer(0), |sum, count| {
                        let bound = [bound, &[(counter, Number::Integer(count))]].concat();
                        apply("+", sum, self.value(term, &bound)?).context("no sum")
                    })
                }
                _ => {
                    let values = arguments.iter().map(|argument| self.value(argument, bound));
                    self.call(name, &values.collect::<Result<Vec<_>>>()?, bound)
                }
            },
        }
    }

    fn call(&self, name: &str, values: &[Number], bound: &Bindings) -> Result<Number> {
        if let Some((_, value)) = bound.iter().rfind(|(known, _)| *known == name) {
            return Ok(*value);
        }
        Ok(match (self.0.get(name), name, values) {
            (Some(Definition::Values(all)), _, []) if all.len() == 1 => all[0],
            (Some(Definition::Values(all)), _, [index]) => *usize::try_from(index.integer())
                .ok()
                .and_then(|index| all.get(index))
                .with_context(|| format!("`{name}` has no element {index}"))?,
            (Some(Definition::Function { parameters, body }), _, _)
                if parameters.len() == values.len() =>
            {
                let given = parameters.iter().map(String::as_str).zip(values.iter().copied());
                self.value(body, &bound[..1].iter().copied().chain(given).collect::<Vec<_>>())?
            }
            (None, "hash", [value]) => Number::Integer(hash(value.integer() as u64).into()),
            (None, "min" | "max", &[a, b]) => {
                let is_less = apply("<", a, b) == Some(true.into());
                if is_less == (name == "min") { a } else { b }
            }
            (None, _, [value]) if let Some(scalar) = Scalar::named(name) => scalar.cast(*value),
            _ => bail!("there is no `{name}` with {} arguments", values.len()),
        })
    }
}

fn apply(operator: &str, left: Number, right: Number) -> Option<Number> {
    let (left, right) = match (left, right) {
        (Number::Integer(_), Number::Integer(_)) => (left, right),
        _ => (Number::Real(left.real()), Number::Real(right.real())),
    };
    Some(match (operator, left, right) {
        ("==", ..) => (left == right).into(),
        ("!=", ..) => (left != right).into(),
        ("<", ..) => (left < right).into(),
        ("<=", ..) => (left <= right).into(),
        (">", ..) => (left > right).into(),
        (">=", ..) => (left >= right).into(),
        (_, Number::Integer(a), Number::Integer(b)) => Number::Integer(match operator {
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" => a.checked_div(b)?,
            "%" => a.checked_rem(b)?,
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "<<" => a.checked_shl(b.try_into().ok()?)?,
            _ => a.checked_shr(b.try_into().ok()?)?,
        }),
        ("+", ..) => Number::Real(left.real() + right.real()),
        ("-", ..) => Number::Real(left.real() - right.real()),
        ("*", ..) => Number::Real(left.real() * right.real()),
        ("/", ..) => Number::Real(left.real() / right.real()),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_follow_c() {
        for (text, expected) in [
            ("1 + 2 * 3 << 1 | 1", "15"),
            ("10 - 4 - 3", "3"),
            ("-7 / 2", "-3"),
            ("i > 4 && !0 ? uchar(-1) : 1 / 0", "255"),
            ("sum(k, 1, i, k * k)", "30"),
            ("0x1e-1", "29"),
            ("-0.0", "-0.0"),
            ("float(1e-1) == 0.1", "0"),
        ] {
            let value = Scope::default().evaluate(&Parser(text).formula().unwrap(), 5).unwrap();
            assert_eq!(value.to_string(), expected, "{text}");
        }
    }
}
