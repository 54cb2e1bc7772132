//! Which stored maps load, and what a repair refuses.

use std::borrow::Cow;

use calibrant::analysis::Analysis;
use calibrant::family::{LocationScale, Uniform, Univariate};
use calibrant::repair::{Map, Repair};
use calibrant::{Abilities, Dataset, Embed, Generator, PredictiveDistribution, Reportable, Result, io};
use serde_json::{Value, json};

use crate::{PENGUINS, options};

const MASS: &str = include_str!("../../data/penguins/body_mass.csv");
const SEX: &str = include_str!("../../data/penguins/sex.csv");
const NORMAL: &str = "family=normal mean=mean sd=sd target=body_mass_g";
const EVENT: &str = "family=bernoulli probs=by_mass target=male";

fn repair(file: &str, words: &str) -> Result<Repair> {
    let options = options(words);
    Ok(Analysis::new(&io::read_bytes(file.as_bytes(), &options)?, &options)?.recalibrate(&options)?.result)
}

fn refusal(stored: Value) -> String {
    serde_json::from_value::<Map>(stored).unwrap_err().to_string()
}

#[test]
fn every_fit_loads_and_no_impossible_edit_of_it_does() -> Result<()> {
    let counts = ["mean,y\n2,1\n3,5\n1,0", "family=poisson mean=mean target=y"];
    let reversed = ["p,y\n.1,1\n.2,1\n.3,0\n.6,1\n.7,0\n.9,0", "family=bernoulli probs=p target=y"];
    let classes = format!("a,b,y\n{}", ".1,.9,a\n.1,.9,b\n.5,.5,a\n.5,.5,b\n.8,.2,a\n.8,.2,b\n".repeat(3));
    type Edits<'e> = &'e [(&'e str, f64)];
    let cases: [([&str; 2], &str, Edits<'_>); 16] = [
        ([PENGUINS, "target=species"], "temperature", &[("temperature", -1.0), ("temperature", 0.0)]),
        ([SEX, EVENT], "none", &[]),
        // A model that ranks the wrong way round does get a falling map.
        (reversed, "power", &[]),
        (reversed, "platt", &[]),
        (reversed, "beta", &[]),
        ([SEX, EVENT], "beta", &[("a", -0.1), ("b", -1e-3)]),
        (
            [SEX, EVENT],
            "isotonic",
            &[("value 1", 0.99), ("value 1", -0.1), ("prediction 1", 0.99), ("prediction 2", 7.0)],
        ),
        ([SEX, EVENT], "shrunken-isotonic", &[("value 1", 0.0), ("value 1", 0.99)]),
        ([&classes, "target=y"], "vector", &[]),
        ([&classes, "target=y"], "dirichlet", &[]),
        ([MASS, NORMAL], "scale", &[("scale", 0.0)]),
        ([MASS, NORMAL], "shift-scale", &[("scale", -2.0)]),
        ([MASS, NORMAL], "relative-shift-scale", &[("scale", -2.0)]),
        ([MASS, NORMAL], "pit", &[("score 2", 5.0), ("score 1", -50.0), ("level 1", 0.5), ("level 23", 1.0)]),
        (
            ["a,b,y\n0,1,0\n2,1,3\n4,3,2", "family=ensemble members=a,b target=y"],
            "quantile-mapping",
            &[("value 1", -1.0), ("value 1", 9.0), ("member 1", 9.0)],
        ),
        (counts, "factor", &[("factor", 0.0), ("factor", -1.0)]),
    ];
    for ([file, words], method, edits) in cases {
        let map = repair(file, &format!("{words} method={method} fit-only"))?.map;
        let stored = serde_json::to_value(&map).unwrap();
        assert_eq!(serde_json::from_value::<Map>(stored.clone()).unwrap(), map);
        for &(name, value) in edits {
            let mut edited = map.clone();
            edited.parameters.iter_mut().find(|each| each.name == name).unwrap().value = value;
            assert!(refusal(json!(edited)).contains("no fit gives this"), "{method} {name}");
            let input = io::read_bytes(file.as_bytes(), &options(words))?;
            assert!(
                edited.apply(&input, &options(words)).unwrap_err().to_string().contains("no fit gives this")
            );
        }
        let mut longer = stored.clone();
        longer["parameters"].as_array_mut().unwrap().push(json!({"name": "a", "value": 1.0}));
        assert!(refusal(longer).contains("map: the number of parameters"), "{method}");
        let mut reordered = map.clone();
        reordered.parameters.reverse();
        assert!(
            map.parameters.len() < 2 || refusal(json!(reordered)).contains("in the place of"),
            "{method}"
        );
        let mut unknown = stored;
        unknown["method"] = json!("magic");
        assert!(refusal(unknown).contains("no such method"));
    }
    Ok(())
}

#[test]
fn an_infinite_density_stops_neither_a_repair_nor_a_report() -> Result<()> {
    let rows: String =
        (0..120).map(|row| format!("{},{}\n", f64::from(row % 40) / 41.0, u8::from(row % 5 < 4))).collect();
    let file = format!("y,event\n{rows}");
    for family in ["weibull shape=0.5 scale=9", "gamma shape=0.3 scale=9"] {
        let words = format!("family={family} target=y");
        assert_eq!(repair(&file, &format!("{words} draws=19"))?.method, "pit");
        let report = crate::report(&file, &format!("{words} event=event draws=19"))?;
        assert!(
            report.scores.is_empty()
                && report.warnings.iter().any(|text| text.contains("density at the outcome"))
        );
    }
    // The point mass has no say, and the other rows are 3 standard deviations off.
    let hit =
        repair("m,s,y\n5,0,5\n0,1,3\n1,2,-5", "family=normal mean=m sd=s target=y method=scale fit-only")?;
    assert!((hit.parameters[0].value - 3.0).abs() < 1e-6 && hit.fitted_loss.is_none());
    Ok(())
}

/// A user's family, which the library does not know.
#[derive(Clone)]
struct Flat(Uniform);

impl PredictiveDistribution for Flat {
    type Target = f64;

    fn sample(&self, rng: &mut Generator) -> f64 {
        self.0.sample(rng)
    }
}

impl Embed for Flat {
    fn coordinates(&self) -> Cow<'_, [f64]> {
        self.0.coordinates()
    }
}

impl Univariate for Flat {
    fn cdf(&self, y: f64) -> f64 {
        self.0.cdf(y)
    }

    fn quantile(&self, level: f64) -> f64 {
        self.0.quantile(level)
    }

    fn crps(&self, y: f64) -> f64 {
        self.0.crps(y)
    }
}

impl LocationScale for Flat {
    fn affine(&self, offset: f64, factor: f64) -> Result<Self> {
        Uniform::new(offset + factor * self.0.low(), offset + factor * self.0.high()).map(Self)
    }
}

impl Reportable for Flat {
    fn abilities() -> Abilities<Self> {
        Abilities::new().cdf().location_scale()
    }
}

#[test]
fn a_family_is_repaired_by_its_abilities() -> Result<()> {
    let outcomes = (0..300).map(|row| (f64::from(row) - 149.5) / 50.0);
    let data = Dataset::new(vec![Flat(Uniform::new(-1.0, 1.0)?); 300], outcomes)?;
    let repair = Analysis::from(&data).recalibrate(&options("draws=19"))?.result;
    assert_eq!(repair.method, "scale");
    assert!((repair.parameters[0].value - 3.0).abs() < 0.01);
    Ok(())
}
