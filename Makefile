# Every target builds the QGIS environment first if it is missing (see scripts/run).
RUN := scripts/run

.PHONY: demo test lint bench package reference

demo:
	@$(RUN) python -m scripts.demo $(if $(IMAGE),--image "$(IMAGE)") $(if $(SAMPLES),--samples "$(SAMPLES)") $(if $(FIELD),--field "$(FIELD)")

test:
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint:
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy -p terrasift
	$(RUN) lint-imports --no-cache

bench:
	$(RUN) python -m pip install --quiet -r benchmarks/requirements.txt
	$(RUN) python -m benchmarks $(ONLY)

package:
	$(RUN) python -m scripts.package $(if $(REPOSITORY),--repository "$(REPOSITORY)") $(if $(EMAIL),--email "$(EMAIL)")

reference:
	$(RUN) python -m scripts.reference
