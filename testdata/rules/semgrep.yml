rules:
  - { id: no-eval, languages: [python], severity: ERROR, message: eval runs its input, pattern: eval(...) }
  - { id: no-shell, languages: [python], severity: ERROR, message: a shell runs this, pattern: os.system(...) }
  - { id: weak-hash, languages: [python], severity: WARNING, message: MD5 is broken, pattern: hashlib.md5(...) }
