// `skilldesk connect` writes this file anew, with the full paths on that machine.
export const program: string[] = ['skilldesk']
export const home: string[] = []
