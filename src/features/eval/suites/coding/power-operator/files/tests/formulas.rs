use calc::{eval, parse};

#[test]
fn works_out_and_prints() {
    let formula = parse("((1-x))-(2*-3)").unwrap();
    assert_eq!(eval(&formula, 4), Ok(3));
    assert_eq!(formula.to_string(), "1 - x - 2 * -3");
}
