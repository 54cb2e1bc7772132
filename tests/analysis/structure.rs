//! Images, sequences and multi-label outputs give what their elements would as rows.

use calibrant::Result;
use calibrant::analysis::{Accumulator, Analysis, Array, Input, Value};

use crate::{estimate, options};

const ENTRIES: usize = 24;

fn scored(input: &Input<'_>, words: &str) -> Result<Value> {
    let options = options(words);
    Ok(Analysis::new(input, &options)?.estimate("log-loss", &options)?.result)
}

fn refusal(input: &Input<'_>, words: &str) -> String {
    scored(input, words).unwrap_err().to_string()
}

fn probability(element: usize, class: usize, classes: usize) -> f64 {
    let weight = |class: usize| ((element * 7 + class * class * 3) % 11 + 1) as f64;
    weight(class) / (0..classes).map(weight).sum::<f64>()
}

/// For entries of `count` elements, with the classes last or first.
fn probabilities(count: usize, classes: usize, is_first: bool) -> Vec<f64> {
    let value = |k: usize| match is_first {
        true => probability(k / (count * classes) * count + k % count, k / count % classes, classes),
        false => probability(k / classes, k % classes, classes),
    };
    (0..ENTRIES * count * classes).map(value).collect()
}

fn outcomes(count: usize, classes: usize) -> Vec<f64> {
    (0..ENTRIES * count).map(|element| (element * element / 3 % classes) as f64).collect()
}

fn repeated<T>(count: usize, value: impl Fn(usize) -> T) -> Vec<T> {
    (0..ENTRIES * count).map(|element| value(element / count)).collect()
}

fn classes(name: &str, values: Array<'static>, outcomes: Array<'static>) -> Result<Input<'static>> {
    Ok(Input::new("categorical")?.parameter(name, values).targets(outcomes))
}

fn as_rows(name: &str, count: usize, m: usize) -> Result<Input<'static>> {
    let input =
        classes(name, Array::new(probabilities(count, m, false), m)?, Array::column(outcomes(count, m)))?;
    Ok(input.clusters(repeated(count, |entry| entry.to_string())))
}

fn images(name: &str, axes: &[usize], is_first: bool) -> Result<Input<'static>> {
    let (m, pixels) = if is_first { (axes[0], &axes[1..]) } else { (axes[2], &axes[..2]) };
    let count = pixels.iter().product();
    classes(
        name,
        Array::shaped(probabilities(count, m, is_first), axes)?,
        Array::shaped(outcomes(count, m), pixels)?,
    )
}

#[test]
fn classes_may_be_on_either_axis() -> Result<()> {
    for name in ["probs", "logits"] {
        let expected = scored(&as_rows(name, 8, 3)?, "")?;
        assert_eq!(scored(&images(name, &[2, 4, 3], false)?, "")?, expected);
        assert_eq!(scored(&images(name, &[3, 2, 4], true)?, "")?, expected);
    }
    let hot: Vec<f64> =
        outcomes(8, 3).iter().flat_map(|&y| [0.0, 1.0, 2.0].map(|k| f64::from(y == k))).collect();
    let one_hot = images("probs", &[2, 4, 3], false)?.targets(Array::shaped(hot, &[2, 4, 3])?);
    assert_eq!(scored(&one_hot, "")?, scored(&as_rows("probs", 8, 3)?, "")?);
    assert!(refusal(&images("probs", &[2, 4, 3], false)?, "channels=first").contains("24 × 2 × 4 × 3"));
    Ok(())
}

#[test]
fn several_models_are_not_taken_for_the_classes_of_a_sequence() -> Result<()> {
    let hot: Vec<f64> = (0..ENTRIES * 3).map(|k| f64::from(k % 3 == k / 3 % 3)).collect();
    let input = Input::new("categorical")?
        .parameter("logits", Array::shaped(vec![0.0; ENTRIES * 15], &[5, 3])?)
        .targets(Array::new(hot, 3)?);
    assert!(refusal(&input, "").contains("one-hot rows"));
    assert!((scored(&input, "channels=first")?.value() - 5f64.ln()).abs() < 1e-12);
    Ok(())
}

#[test]
fn equal_axes_are_never_guessed() -> Result<()> {
    for (is_first, words) in [(true, "channels=first"), (false, "channels=last")] {
        let logits = images("logits", &[3, 3, 3], is_first)?;
        assert!(refusal(&logits, "").contains("leaves open which axis holds the classes"));
        assert_eq!(scored(&logits, words)?, scored(&as_rows("logits", 9, 3)?, "")?);
        // Probabilities sum to 1 along only one of them.
        assert_eq!(
            scored(&images("probs", &[3, 3, 3], is_first)?, "")?,
            scored(&as_rows("probs", 9, 3)?, "")?
        );
    }
    Ok(())
}

#[test]
fn the_design_of_an_entry_holds_for_its_elements() -> Result<()> {
    let (images, rows) = (images("probs", &[2, 4, 3], false)?, as_rows("probs", 8, 3)?);
    let (weight, time) = (|entry: usize| (entry % 3) as f64, |entry: usize| (entry * 5 % ENTRIES) as f64);
    let site = |entry: usize| format!("site {}", entry / 2);
    let each = |value: fn(usize) -> f64, count: usize| Array::column(repeated(count, value));
    let mask: Vec<f64> = (0..ENTRIES * 8).map(|element| (element % 5) as f64).collect();
    for (ours, theirs) in [
        (images.clone().sample_weights(each(weight, 1)), rows.clone().sample_weights(each(weight, 8))),
        (
            images.clone().sample_weights(Array::shaped(&mask, &[2, 4])?),
            rows.clone().sample_weights(Array::column(&mask)),
        ),
        (images.clone().clusters(repeated(1, site)), rows.clone().clusters(repeated(8, site))),
        (images.clone().times(each(time, 1)), rows.clone().times(each(time, 8))),
        (images.clone().steps_ahead(2), rows.clone().times(each(|entry| entry as f64, 8)).steps_ahead(2)),
    ] {
        assert_eq!(scored(&ours, "")?, scored(&theirs, "")?);
        assert_ne!(scored(&ours, "")?, scored(&images, "")?);
    }
    Ok(())
}

#[test]
fn padding_is_left_out_and_errors_name_the_element() -> Result<()> {
    let (mut probs, mut y) = (probabilities(8, 3, false), outcomes(8, 3));
    (probs[3 * 22], y[22]) = (f64::NAN, -100.0);
    let input =
        classes("probs", Array::shaped(probs.clone(), &[2, 4, 3])?, Array::shaped(y.clone(), &[2, 4])?)?;
    assert!(refusal(&input, "").starts_with("row 3, element (2, 3): a value is missing"));
    let rows = as_rows("probs", 8, 3)?.parameter("probs", Array::new(probs, 3)?).targets(Array::column(y));
    assert_eq!(scored(&input, "ignore-label=-100")?, scored(&rows, "ignore-label=-100")?);

    let mut totals = Accumulator::new(&["log-loss"], &options("ignore-label=-100"))?;
    totals.update(&input)?;
    totals.update(&input.targets(Array::shaped(vec![-100.0; ENTRIES * 8], &[2, 4])?))?;
    assert_eq!(totals.rows(), 191);
    assert!(totals.estimate("log-loss")?.assumptions.iter().any(|text| text.contains("193 of 384 rows")));
    Ok(())
}

#[test]
fn families_of_numbers_are_taken_element_by_element() -> Result<()> {
    let (mean, y) = (probabilities(2, 3, false), outcomes(6, 4));
    let sd = |count: usize| Array::column(repeated(count, |entry| 1.0 + entry as f64));
    let normal = |mean, sd, y| {
        Input::new("normal").map(|input| input.parameter("mean", mean).parameter("sd", sd).targets(y))
    };
    let fields = normal(Array::shaped(&mean, &[2, 3])?, sd(1), Array::shaped(&y, &[2, 3])?)?;
    let rows = normal(Array::column(&mean), sd(6), Array::column(&y))?
        .clusters(repeated(6, |entry| entry.to_string()));
    assert_eq!(scored(&fields, "")?, scored(&rows, "")?);
    let turned = fields.parameter("mean", Array::shaped(&mean, &[3, 2])?);
    assert!(refusal(&turned, "").starts_with("--mean has the shape 24 × 3 × 2, which does not fit"));
    Ok(())
}

#[test]
fn several_labels_are_paired_by_position() -> Result<()> {
    let file = "p_a,p_b,a,b,keep\n0.5,1,1,1,1\n0,0.5,0,1,1\n0,0,1,1,0\n";
    let brier = |words: &str| estimate("brier", file, &format!("where=keep=1 {words}"));
    assert_eq!(brier("family=bernoulli probs=p_* target=a,b")?, 0.125);
    for (words, cause) in [
        ("family=bernoulli probs=p_* target=b,a", "are in different orders"),
        ("family=bernoulli probs=p_a target=a,b", "the number of columns of outcomes is 2"),
        ("probs=p_* target=a,b", "give --family bernoulli"),
    ] {
        let message = brier(words).unwrap_err().to_string();
        assert!(message.contains(cause), "{words}: {message}");
    }
    Ok(())
}
