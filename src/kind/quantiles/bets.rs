//! A monitor's bets on quantile forecasts.

use super::Forecasts;
use crate::Result;
use crate::base::number::Short;
use crate::context::Context;
use crate::kind::bets::{Bets, MOVED, Reading, by_move, moved};
use crate::kind::traits::Watched;

impl Watched for Forecasts<'_, '_> {
    fn bets(&self, _: f64, context: &Context<'_>) -> Result<Bets<'_>> {
        let data = self.unrounded(context)?;
        self.hidden(context)?;
        let mut table = Vec::new();
        for cell in [&[0.0], &*data.predictions()[0].levels, &[1.0]].concat().windows(2) {
            let mut ratios = [0.0; MOVED];
            moved([cell[0], cell[1]], &mut ratios);
            table.push(ratios);
        }
        let levels = data.predictions()[0].levels.clone();
        let nearest = |level: f64| {
            (0..levels.len())
                .min_by(|&a, &b| (levels[a] - level).abs().total_cmp(&(levels[b] - level).abs()))
                .unwrap_or(0)
        };
        let [low, middle, high] = [0.1, 0.5, 0.9].map(nearest);
        let [from, centre, to] = [low, middle, high].map(|k| Short::precise(levels[k]));
        let gauges = vec![
            format!("the outcome lay above its quantile of level {centre}"),
            format!("the outcome lay outside its quantiles of levels {from} and {to}"),
        ];
        // An outcome that equals a quantile takes the cell that speaks least for each fault.
        let ratios = move |row: usize, _: u64, out: &mut [f64], readings: &mut [Reading]| {
            let [first, last] = data.predictions()[row].cells(data.targets()[row]);
            for (k, out) in out.iter_mut().enumerate() {
                *out = table[first..=last].iter().map(|cell| cell[k]).fold(f64::MAX, f64::min);
            }
            readings[0] = [f64::from(first > middle), 1.0 - levels[middle]];
            readings[1] = [f64::from(last <= low || first > high), levels[low] + 1.0 - levels[high]];
            Ok(())
        };
        Ok(Bets::new(by_move("", 0).into(), gauges, Box::new(ratios)))
    }
}
