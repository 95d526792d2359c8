. "$(dirname "$0")/../../_shared/edit.sh"
swap src/lib.rs 'row[column].len()' 'cells::of_text(row[column])'
cat >>src/cells.rs <<'END'

pub fn of_text(text: &str) -> usize {
    text.chars().map(of_char).sum()
}
END
