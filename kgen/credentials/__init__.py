"""What a credential looks like. The rules, findings, diff, explain and import all ask here.

`words` judges a name and its value, `text` finds credentials in text, `values` finds them in maps and lists, and
`masking` takes them out of what is shown.
"""

HIDDEN = "(hidden)"  # what is shown in place of one
LEFT_OUT = "CREDENTIAL-LEFT-OUT"  # what import writes in place of one, and the checks refuse
