//! A map hands predictions back in the layout that they came in.

use calibrant::analysis::{Analysis, Array, Input};
use calibrant::rand::RngExt;
use calibrant::repair::{Map, Repaired};
use calibrant::{Generator, Result};

use crate::options;

fn numbers(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = Generator::new(seed);
    (0..count).map(|_| rng.random_range(0.05..1.0)).collect()
}

fn fitted(input: &Input<'_>, words: &str) -> Result<Map> {
    let options = options(&format!("{words} fit-only"));
    Ok(Analysis::new(input, &options)?.recalibrate(&options)?.result.map)
}

fn applied(map: &Map, input: &Input<'_>, words: &str) -> Result<Repaired> {
    Ok(map.apply(input, &options(words))?.result)
}

fn classes(name: &str, values: &[f64], axes: &[usize]) -> Result<Input<'static>> {
    Ok(Input::new("categorical")?.parameter(name, Array::shaped(values.to_vec(), axes)?))
}

/// Each entry's matrix of `rows` × `columns`, turned.
fn turned(values: &[f64], rows: usize, columns: usize) -> Vec<f64> {
    let entry =
        |entry: &[f64]| (0..rows * columns).map(|k| entry[k % rows * columns + k / rows]).collect::<Vec<_>>();
    values.chunks(rows * columns).flat_map(entry).collect()
}

#[test]
fn tokens_and_pixels_are_repaired_as_rows_are() -> Result<()> {
    let logits = numbers(40 * 3, 1);
    let labels = Array::column((0..40).map(|row| f64::from(row % 3)).collect::<Vec<_>>());
    let map = fitted(&classes("logits", &logits, &[3])?.targets(labels), "method=vector")?;
    let expected = applied(&map, &classes("logits", &logits, &[3])?, "")?.parameters.remove(0).1;
    for axes in [&[4, 3][..], &[2, 4, 3], &[40, 3], &[1, 3]] {
        let found = applied(&map, &classes("logits", &logits, axes)?, "")?;
        assert_eq!(found.parameters, [("probs".into(), Array::shaped(expected.values(), axes)?)]);
        assert!(found.rows.iter().copied().eq(0..120 / axes.iter().product::<usize>()));
    }
    let found = applied(&map, &classes("logits", &turned(&logits, 8, 3), &[3, 2, 4])?, "")?;
    assert_eq!(found.parameters[0].1, Array::shaped(turned(expected.values(), 8, 3), &[3, 2, 4])?);

    let square = classes("logits", &logits[..117], &[3, 3])?;
    assert!(applied(&map, &square, "").unwrap_err().to_string().contains("leaves open"));
    assert_eq!(applied(&map, &square, "channels=last")?.parameters[0].1.values(), &expected.values()[..117]);
    let error = applied(&map, &classes("logits", &logits, &[4, 5])?, "").unwrap_err();
    assert!(error.to_string().contains("for 3 classes"), "{error}");

    let mut padded = expected.values().to_vec();
    padded[3..6].fill(0.0);
    padded[9..12].fill(f64::NAN);
    let found = applied(&map, &classes("probs", &padded, &[4, 3])?, "")?.parameters.remove(0).1;
    let twice = applied(&map, &classes("probs", expected.values(), &[3])?, "")?.parameters.remove(0).1;
    assert_eq!(found.values()[3..9], [&[0.0; 3], &twice.values()[6..9]].concat());
    assert!(found.values()[9..12].iter().all(|value| value.is_nan()));
    Ok(())
}

#[test]
fn a_field_keeps_its_shape_and_its_mask() -> Result<()> {
    let mut means = numbers(24, 2);
    let field = |means: &[f64]| -> Result<_> {
        let input = Input::new("normal")?.parameter("mean", Array::shaped(means.to_vec(), &[2, 3])?);
        Ok(input.parameter("sd", Array::column(vec![1.0, 2.0, 3.0, 4.0])))
    };
    let map = fitted(&field(&means)?.targets(Array::shaped(numbers(24, 3), &[2, 3])?), "method=scale")?;
    means[7] = f64::NAN;
    let sd = applied(&map, &field(&means)?, "")?.parameters.remove(1).1;
    assert_eq!(sd.axes(), [2, 3]);
    for (k, found) in sd.values().iter().enumerate() {
        assert!(if k == 7 { found.is_nan() } else { *found == map.parameters[0].value * (k / 6 + 1) as f64 });
    }
    Ok(())
}

#[test]
fn the_long_layout_keeps_its_rows() -> Result<()> {
    let wide: Vec<f64> = numbers(50, 4).iter().flat_map(|centre| [centre - 0.1, centre + 0.1]).collect();
    let input = Input::new("quantiles")?.parameter("quantiles", Array::new(&wide, 2)?);
    let map = fitted(&input.clone().targets(Array::column(numbers(50, 5))), "method=pit levels=0.2,0.8")?;
    let expected = applied(&map, &input, "levels=0.2,0.8")?.parameters.remove(0).1;
    let order: Vec<usize> = (0..100).map(|row| row * 37 % 100).collect();
    let column = |of: &dyn Fn(usize) -> f64| Array::column(order.iter().map(|&k| of(k)).collect::<Vec<_>>());
    let long = Input::new("quantiles")?
        .parameter("quantiles", column(&|k| wide[k]))
        .long(column(&|k| [0.2, 0.8][k % 2]), order.iter().map(|k| (k / 2).to_string()));
    let found = applied(&map, &long, "")?;
    assert_eq!(found.parameters[0].1, column(&|k| expected.values()[k]));
    assert!(found.rows.into_iter().eq(0..100));
    Ok(())
}
