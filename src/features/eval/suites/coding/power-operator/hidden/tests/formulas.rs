use calc::{eval, parse, Error};

#[test]
fn values() {
    for (text, wanted) in [
        ("1-2-3*-4/2", Ok(5)),
        ("-2^2", Ok(-4)),
        ("2^3^2", Ok(512)),
        ("2*3^2*2", Ok(36)),
        ("2^-x*5", Ok(40)),
        ("0^0", Ok(1)),
        ("1^x", Err(Error::Undefined)),
        ("2^", Err(Error::Syntax)),
        ("2^63", Err(Error::Overflow)),
        ("(-2)^63", Ok(i64::MIN)),
        ("2^4294967296", Err(Error::Overflow)),
        ("0^4294967296", Ok(0)),
        ("(-1)^9000000000000000001", Ok(-1)),
        ("(-1)^9000000000000000000", Ok(1)),
    ] {
        assert_eq!(parse(text).and_then(|formula| eval(&formula, -3)), wanted, "{text}");
    }
}

#[test]
fn brackets() {
    for (text, wanted) in [
        ("(1-x)-(2-3)", "1 - x - (2 - 3)"),
        ("2^(3^2)", "2 ^ 3 ^ 2"),
        ("(2^3)^2", "(2 ^ 3) ^ 2"),
        ("-(2^2)", "-2 ^ 2"),
        ("(-2)^2", "(-2) ^ 2"),
        ("2^(-x)", "2 ^ -x"),
        ("2^(x*2)", "2 ^ (x * 2)"),
        ("3/(x^2)", "3 / x ^ 2"),
    ] {
        assert_eq!(parse(text).unwrap().to_string(), wanted);
    }
}
