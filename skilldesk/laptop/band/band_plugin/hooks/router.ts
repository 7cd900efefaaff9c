// What the local router sends: see view.py and local_router.py.

export type Row = { mark: string; kind: string; name: string; meter: string; matched: string; description: string }
export type View = { rows: Row[]; footer: string; tally: string; routable: boolean; why: string }
export type Labels = Record<'keywords' | 'asking' | 'unavailable' | 'unreachable' | 'details', string>
export type Router = { port: number; socket: string; token: string; proof: string; pause_ms: number; labels: Labels }
export type Answer = {
  proof: string
  view: View
  // Handed back as it came.
  decided?: object
  ballot?: { text: string; labels: string[] } | null
  // In place of the rest, when the router cannot route.
  detail?: string
}
