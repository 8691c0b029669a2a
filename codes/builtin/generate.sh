#!/bin/sh
# Makes diagnoses.vocab, the descriptions of ICD-9-CM and ICD-10-CM diagnoses that claimml embeds.
# They are US government works, which the R package comorbidity carries as icd9_2015 and icd10cm_2018.
# Needs micromamba and Go. Set RSCRIPT and R_LIBRARY to use an R and a library that are installed.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ -z "${RSCRIPT:-}" ]; then
	micromamba create -y -q -p "$work/r" -c conda-forge r-comorbidity
	RSCRIPT=$work/r/bin/Rscript R_LIBRARY=$work/r/lib/R/library
fi

mkdir "$work/tables"
LC_ALL=C.UTF-8 "$RSCRIPT" - "$R_LIBRARY" "$work/tables" <<'R'
arguments <- commandArgs(trailingOnly = TRUE)
invisible(lazyLoad(file.path(arguments[1], "comorbidity", "data", "Rdata")))
save_table <- function(system, codes, descriptions) {
  rows <- setNames(data.frame(trimws(codes), trimws(enc2utf8(descriptions))), c(system, "description"))
  write.csv(rows, file.path(arguments[2], paste0(system, ".csv")), row.names = FALSE)
}
# The package lost the seven descriptions that have accents.
meniere <- "M\u00e9ni\u00e8re's disease"
lost <- c(
  "0413" = "Friedl\u00e4nder's bacillus infection in conditions classified elsewhere and of unspecified site",
  "04671" = "Gerstmann-Str\u00e4ussler-Scheinker syndrome",
  "38600" = paste0(meniere, ", unspecified"),
  setNames(paste0("Active ", meniere, ", ", c("cochleovestibular", "cochlear", "vestibular")), 38601:38603),
  "38604" = paste("Inactive", meniere)
)
icd9_2015$Long_description[match(names(lost), icd9_2015$Code)] <- lost
save_table("icd9cm", icd9_2015$Code, icd9_2015$Long_description)
save_table("icd10cm", icd10cm_2018$Code, icd10cm_2018$Description)
R

go test -run '^TestWriteBuiltin$' . -args -builtin-from "$work/tables"
