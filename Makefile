# Each target first installs what it needs and is missing; see scripts/setup.

.PHONY: demo test lint schemas

demo:
	@scripts/setup browser linker
	cargo run --locked -- demo

test:
	@scripts/setup browser linker ps fixtures
	cargo test --locked --workspace --no-fail-fast

lint:
	@scripts/setup linker linters
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	node_modules/.bin/eslint --max-warnings 0 .
	node_modules/.bin/tsc --project tsconfig.json
	shellcheck scripts/setup .ci/run

# Rewrites schemas/json from the Rust types.
schemas:
	UPDATE_SCHEMAS=1 cargo test --locked --package glassledger-schemas --test published
