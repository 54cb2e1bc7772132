//! The variance that two models expect of the difference of their losses, where the outcomes can be listed.

use crate::Result;
use crate::ability::Rows;
use crate::base::parallel;
use crate::method::Scoring;
use crate::view::Data;

/// With more classes or counts, each row would cost as much as all did before, and no one outcome makes the variance.
const LISTED: usize = 64;
/// The probability that a list of counts may leave out.
const TAIL: f64 = 1e-9;
/// So many rows stand for all.
const ROWS: usize = 20_000;

/// Each outcome of a row, with its chance.
fn outcomes(rows: &dyn Rows, row: usize) -> Option<Vec<(f64, f64)>> {
    rows.support(row, TAIL).filter(|all| all.len() <= LISTED && !rows.is_ensemble())
}

/// Whether a model can say what to expect.
pub(crate) fn applies(data: &Data<'_>) -> bool {
    outcomes(data.rows(), 0).is_some()
}

/// Of the weighted sum over the rows, by the model that expects more; 0 if that is unknown. The models must number their
/// classes alike.
pub(crate) fn variance(first: &Data<'_>, second: &Data<'_>, scoring: &Scoring) -> Result<f64> {
    let n = first.len();
    let rows: Vec<usize> = (0..n).step_by(n.div_ceil(ROWS)).collect();
    if rows.iter().any(|&row| first.rows().outcome(row) != second.rows().outcome(row)) {
        return Ok(0.0);
    }
    let of_row = |row: usize, model: &dyn Rows| {
        let mut moments = [0.0; 2];
        for (y, chance) in outcomes(model, row)? {
            let difference = scoring.at(first, row, y)? - scoring.at(second, row, y)?;
            if difference.is_finite() {
                moments = [moments[0] + chance * difference, moments[1] + chance * difference * difference];
            }
        }
        Some(first.design().weight(row).powi(2) * (moments[1] - moments[0] * moments[0]))
    };
    let models = [first.rows(), second.rows()];
    let all =
        parallel::rows(
            rows.len(),
            2000.0,
            |k| Ok(models.map(|model| of_row(rows[k], model).unwrap_or(0.0))),
        )?;
    let [first, second] = [0, 1].map(|model| all.iter().map(|row| row[model]).sum::<f64>());
    Ok(first.max(second) * n as f64 / rows.len() as f64)
}
