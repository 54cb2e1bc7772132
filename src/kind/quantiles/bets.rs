//! A monitor's bets on quantile forecasts.

use super::Forecasts;
use crate::Result;
use crate::context::Context;
use crate::kind::bets::{Bets, MOVED, by_move, moved};
use crate::kind::traits::Watched;

impl Watched for Forecasts<'_, '_> {
    fn bets(&self, _: f64, _: &Context<'_>) -> Result<Bets<'_>> {
        let data = &self.data;
        let mut table = Vec::new();
        for cell in [&[0.0], &*data.predictions()[0].levels, &[1.0]].concat().windows(2) {
            let mut ratios = [0.0; MOVED];
            moved([cell[0], cell[1]], &mut ratios);
            table.push(ratios);
        }
        // An outcome that equals a quantile takes the cell that speaks least for each fault.
        let ratios = move |row: usize, _: u64, out: &mut [f64]| {
            let [first, last] = data.predictions()[row].cells(data.targets()[row]);
            for (k, out) in out.iter_mut().enumerate() {
                *out = table[first..=last].iter().map(|cell| cell[k]).fold(f64::MAX, f64::min);
            }
            Ok(())
        };
        Ok(Bets::new(by_move("").into(), Box::new(ratios)))
    }
}
