use table::render;

#[test]
fn pads_and_cuts() {
    assert_eq!(render(&[vec!["Al", "1"], vec!["Barbara", "22"]], 5), "Al     1\nBarb…  22\n");
}
