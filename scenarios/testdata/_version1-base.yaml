vars:
  rate: 5/s
