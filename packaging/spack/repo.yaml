repo:
  namespace: partikern
