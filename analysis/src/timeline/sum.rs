//! A variable's value as changes add up.

use tracekit_core::timeline::VariableChange;

/// Whole numbers below this are exact in an `f64`.
const EXACT_LIMIT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Decimal amounts that cancel leave a residue in binary: 0.3 - 0.1 - 0.2 is not 0. So this keeps a bound on its own
/// error, and a value within that bound of zero is zero. Sums of whole numbers have no error.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    value: f64,
    error: f64,
}

/// How far an amount may be from the decimal number that it stands for.
fn uncertainty(amount: f64) -> f64 {
    let is_exact = amount.abs() < EXACT_LIMIT && amount as i64 as f64 == amount;
    if is_exact { 0.0 } else { amount.abs() * f64::EPSILON / 2.0 }
}

impl Sum {
    /// It is always finite.
    pub fn value(self) -> f64 {
        self.value
    }

    pub fn change(&mut self, change: VariableChange, amount: f64) {
        match change {
            VariableChange::Set => *self = Self { value: amount, error: uncertainty(amount) },
            VariableChange::Add => self.add(amount),
            VariableChange::Subtract => self.add(-amount),
        }
    }

    fn add(&mut self, amount: f64) {
        let value = self.value + amount;
        if !value.is_finite() {
            return self.change(VariableChange::Set, value.clamp(f64::MIN, f64::MAX));
        }
        // Knuth's two-sum gives exactly what the addition rounded away.
        let added = value - self.value;
        let rounding = (self.value - (value - added)) + (amount - added);
        let error = self.error + uncertainty(amount) + rounding.abs();
        *self = if value.abs() <= error { Self::default() } else { Self { value, error } };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum_of(amounts: impl IntoIterator<Item = f64>) -> f64 {
        let mut sum = Sum::default();
        amounts.into_iter().for_each(|amount| sum.change(VariableChange::Add, amount));
        sum.value()
    }

    #[test]
    fn amounts_that_cancel_give_zero() {
        assert_eq!(sum_of([0.3, -0.1, -0.2]), 0.0);
        let amounts = (1..1000).map(|number| f64::from(number * 7919 % 1000) * 1234.567);
        assert_eq!(sum_of(amounts.clone().chain(amounts.map(|amount| -amount))), 0.0);
    }

    #[test]
    fn a_small_remainder_is_no_residue() {
        assert_eq!(sum_of([1.0].into_iter().chain([4e15, -4e15].repeat(1000))), 1.0);
        assert_eq!(sum_of([0.3, -0.1, -0.2, 1e-30]), 1e-30);
        assert!((sum_of([1000.5, 1e-9, -1000.5]) - 1e-9).abs() < 1e-12);
    }
}
