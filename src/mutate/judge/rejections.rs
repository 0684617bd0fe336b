//! Tells early that `vm.assume` will reject more inputs than a fuzz test allows.

use crate::suite::Cases;

/// The odds that a test which would finish is called hopeless are under e^-14, about one in a million.
const CERTAIN: f64 = 14.0;

/// Whether so few of the cases drawn have passed that, at this rate, the limit would come first.
pub fn is_behind(limits: Cases, passed: u32, rejected: u32) -> bool {
    u64::from(passed) * u64::from(limits.max_rejects) < u64::from(rejected) * u64::from(limits.wanted)
}

/// Whether it is so far behind that chance is ruled out, by the Chernoff bound.
pub fn is_hopeless(limits: Cases, passed: u32, rejected: u32) -> bool {
    let needed_rate = f64::from(limits.wanted) / (f64::from(limits.wanted) + f64::from(limits.max_rejects));
    let (passed_share, drawn) = (f64::from(passed), f64::from(passed) + f64::from(rejected));
    let surprise = |count: f64, rate: f64| if count == 0.0 { 0.0 } else { count * (count / (drawn * rate)).ln() };
    is_behind(limits, passed, rejected)
        && surprise(passed_share, needed_rate) + surprise(drawn - passed_share, 1.0 - needed_rate) > CERTAIN
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rate_that_is_far_too_low_is_hopeless() {
        let limits = Cases { wanted: 256, max_rejects: 65_536 };
        assert!(!is_hopeless(limits, 0, 3_000) && is_hopeless(limits, 0, 3_700));
        assert!(!is_hopeless(limits, 200, 65_000) && is_hopeless(limits, 100, 65_000));
        assert!(!is_hopeless(limits, 255, 0));
    }
}
