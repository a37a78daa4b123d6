- id: kgen-check
  name: kgen check
  description: Say what the cluster would refuse, drop or never schedule.
  entry: kgen check
  language: python
  pass_filenames: false
  always_run: true
- id: kgen-render-check
  name: kgen render --check
  description: Refuse a commit whose rendered/ folders are stale.
  entry: kgen render --check
  language: python
  pass_filenames: false
  always_run: true
