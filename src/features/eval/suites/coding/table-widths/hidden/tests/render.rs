fn column(texts: &[&str], limit: usize) -> Vec<String> {
    let rows: Vec<_> = texts.iter().map(|text| vec![*text, "|"]).collect();
    table::render(&rows, limit).lines().map(String::from).collect()
}

#[test]
fn cuts_by_cells() {
    assert_eq!(column(&["Åsa Öström", "Barbara", "Örjan!"], 6), ["Åsa Ö…  |", "Barba…  |", "Örjan!  |"]);
    assert_eq!(column(&["Åsa", "Å"], 1), ["…  |", "Å  |"]);
}

#[test]
fn a_column_is_no_wider_than_its_text() {
    assert_eq!(column(&["Åsa", "東京", "Zoe\u{308}"], 20), ["Åsa   |", "東京  |", "Zoe\u{308}   |"]);
    assert_eq!(column(&["", ""], 5), ["  |", "  |"]);
}

#[test]
fn half_a_wide_character_is_padding() {
    assert_eq!(column(&["東京a都庁"], 4), ["東…   |"]);
}

#[test]
fn accents_stay_with_their_letters() {
    assert_eq!(column(&["Zoe\u{308} Ray", "Rene\u{301}e"], 4), ["Zoe\u{308}…  |", "Ren…  |"]);
}
