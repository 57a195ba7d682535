# The blog's members. A post names them by id, as in `authors: [an-id]`.
authors: {}
# authors:
#   an-id:
#     name: Full Name
#     description: Role
#     avatar: ""  # a picture's path below docs/, or nothing for initials
