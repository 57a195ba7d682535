authors:
  maintainers:
    name: Proofpages maintainers
    description: Authors of the tool and of this blog
    avatar: ""
