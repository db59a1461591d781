//! Exact numbers.

use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
};

use bigdecimal::BigDecimal;

use super::Text;

/// The most digits that a number may have when written without an exponent.
const MAX_DIGITS: usize = 4096;

/// A number of any size and precision. Two are equal if they print the same shortest decimal.
#[derive(Clone, Debug)]
pub enum Number {
    Integer(i64),
    /// Encoded as a float64. Never NaN, and never a value that `Integer` can hold.
    Binary(f64),
    /// Encoded as this text: a plain decimal that `Integer` cannot hold.
    Decimal(Text),
}

impl Number {
    /// A float64 from a provider, which goes back in the same form. `None` for NaN.
    pub fn from_wire(float: f64) -> Option<Self> {
        const I64_BOUND: f64 = 9_223_372_036_854_775_808.0;
        if float.fract() == 0.0 && (-I64_BOUND..I64_BOUND).contains(&float) {
            return Some(Self::Integer(float as i64));
        }
        (!float.is_nan()).then_some(Self::Binary(float))
    }

    /// A number from a program, taken as its shortest decimal, which is what the user wrote.
    pub fn from_program(float: f64) -> Option<Self> {
        const EXACT_BOUND: f64 = 9_007_199_254_740_992.0;
        if !float.is_finite() || (float.fract() == 0.0 && float.abs() <= EXACT_BOUND) {
            return Self::from_wire(float);
        }
        Self::parse(&float.to_string())
    }

    /// Reads a decimal, with or without an exponent.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(integer) = text.parse() {
            return Some(Self::Integer(integer));
        }
        if text.len() > MAX_DIGITS || text.contains('_') {
            return None;
        }
        let exact: BigDecimal = text.parse().ok()?;
        if exact.fractional_digit_count().unsigned_abs() + exact.digits() > MAX_DIGITS as u64 {
            return None;
        }
        let plain = exact.normalized().to_plain_string();
        if let Ok(integer) = plain.parse() {
            return Some(Self::Integer(integer));
        }
        let float: f64 = plain.parse().ok()?;
        let is_binary_fraction = float.fract() != 0.0
            && float.to_string() == plain
            && BigDecimal::try_from(float).is_ok_and(|binary| binary == exact);
        Some(if is_binary_fraction { Self::Binary(float) } else { Self::Decimal(plain.into()) })
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Integer(integer) => *integer as f64,
            Self::Binary(float) => *float,
            Self::Decimal(text) => text.parse().unwrap_or_default(),
        }
    }

    /// Whether a program that is given the nearest double can give this number back.
    pub fn survives_f64(&self) -> bool {
        Self::from_program(self.to_f64()).as_ref() == Some(self)
    }

    pub fn is_finite(&self) -> bool {
        !matches!(self, Self::Binary(float) if float.is_infinite())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Binary(float) => float.fmt(f),
            Self::Decimal(text) => text.fmt(f),
        }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        if let (Self::Integer(a), Self::Integer(b)) = (self, other) {
            return a.cmp(b);
        }
        let exact = |number: &Self| number.to_string().parse::<BigDecimal>().ok();
        self.to_f64().total_cmp(&other.to_f64()).then_with(|| exact(self).cmp(&exact(other)))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Integer(integer) => integer.hash(state),
            other => other.to_string().hash(state),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_take_the_form_that_terraform_sends() {
        let form = |text| format!("{:?}", Number::parse(text).unwrap());
        assert_eq!(form("1.0"), "Integer(1)");
        assert_eq!(form("1e3"), "Integer(1000)");
        assert_eq!(form("-0.0"), "Integer(0)");
        assert_eq!(form("0.50"), "Binary(0.5)");
        assert_eq!(form("0.1"), r#"Decimal("0.1")"#);
        assert_eq!(form("9223372036854775808"), r#"Decimal("9223372036854775808")"#);
    }

    #[test]
    fn a_float_equals_its_shortest_decimal() {
        assert_eq!(Number::from_wire(0.1), Number::parse("0.1"));
        assert_eq!(Number::from_program(1e21), Number::parse("1000000000000000000000"));
        assert_ne!(Number::parse("0.1"), Number::parse("0.10000000000000000000001"));
    }

    #[test]
    fn knows_what_a_double_cannot_hold() {
        let survives = |text| Number::parse(text).unwrap().survives_f64();
        assert!(survives("9007199254740992") && survives("0.1") && survives("1e300"));
        assert!(!survives("9007199254740993") && !survives("1e400"));
    }

    #[test]
    fn refuses_what_is_no_number_or_has_no_end() {
        for text in ["", "x", "NaN", "1_0", "1e999999999999", "1e-999999999"] {
            assert_eq!(Number::parse(text), None, "{text}");
        }
    }
}
