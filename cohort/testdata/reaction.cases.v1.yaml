# Every key of a case definition, as version 1 of the format has them.
version: 1
name: reaction
description: A fixture.
over: episodes
codes:
  reaction: test:A
  rash: test:M
case: reaction
treatment: test:T
mimic: [rash, test:N]
filter: test:F
stems: [Allerg, anaph]
rules:
  treated: {all: [reaction, test:T], same: episode}
  acute: {codes: reaction, setting: emergency}
